#include <memory>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "convert/arrays.hpp"
#include "convert/blocks.hpp"
#include "convert/lines.hpp"
#include "convert/npy.hpp"

namespace convcheck {
namespace {

std::vector<std::string> convert_values(const CLI::App& command) {
  std::vector<std::string> values = command.remaining();
  std::erase(values, "--");
  for (const std::string& value : values) {
    if (value.starts_with("--")) {
      throw InputError("error: unknown option " + value + "\n  help: see convcheck convert --help");
    }
  }
  return values;
}

void check_array_output(const ConvertOptions& options) {
  if (options.output == "-") return;
  const FileKind kind = names_npy(options.output) ? FileKind::npy : FileKind::raw;
  check_outputs({{"--output", options.output, kind}}, {options.input, options.random});
}

void run_convert(const ConvertOptions& options, const std::vector<std::string>& values) {
  if (!options.input.empty() && !names_a_block(options)) {
    if (!values.empty()) throw InputError("error: give values or --input, not both");
    check_array_output(options);
    convert_array(as_usage_error([&] { return read_request(options); }), options);
    return;
  }
  const Calculator calculator = as_usage_error([&] {
    return names_a_block(options) ? make_block_calculator(options) : make_calculator(options);
  });
  if (values.empty()) {
    answer_standard_input(calculator);
  } else {
    answer_arguments(calculator, values);
  }
}

void add_conversion_options(CLI::App& command, ConvertOptions& options, CLI::Option* ptx) {
  for (CLI::Option* option : {
           command.add_option("--from", options.from, "Source format, such as f32")
               ->type_name("FORMAT"),
           command.add_option("--to", options.to, "Target format, such as e4m3")
               ->type_name("FORMAT"),
           command.add_option("--round", options.round, "rn (default), rna, rz, rm, rp, ro or rs")
               ->type_name("MODE"),
           command.add_option("--saturation", options.saturation, "none, finite, keep_inf or unit")
               ->type_name("MODE"),
           command
               .add_option("--via", options.via,
                           "Round through FORMAT[/ROUND[/SATURATION]] first; repeatable")
               ->type_name("STEP")
               ->delimiter(',')
               ->allow_extra_args(false),
           command
               .add_option("--scale-rule", options.scale_rule,
                           "For block formats: floor (default for MX), ceil, ...")
               ->type_name("RULE"),
           command.add_option("--tensor-scale", options.tensor_scale, "For nvfp4 (default 1)")
               ->type_name("VALUE"),
           command.add_flag("--ftz", options.ftz, "Flush f32 subnormals to zero, as in PTX"),
           command.add_flag("--relu", options.relu, "A negative input gives +0"),
           command.add_flag("--integral", options.integral,
                            "Round a float result to a whole number"),
           command
               .add_option("--rbits", options.rbits,
                           "For rs: how many random bits follow each value (default 32)")
               ->check(CLI::Range(1, 32)),
       }) {
    option->excludes(ptx);
  }
}

void add_array_options(CLI::App& command, ConvertOptions& options, CLI::Option* ptx) {
  CLI::Option* input =
      command.add_option("--input", options.input, "A raw or .npy array; - is standard input");
  CLI::Option* output = command.add_option(
      "--output", options.output, "Where its results go, raw or .npy; - is standard output");
  input->type_name("FILE")->needs(output)->excludes(ptx);
  output->type_name("FILE")->needs(input);
  command.add_option("--random", options.random, "For rs: an array of one u32 for each value")
      ->type_name("FILE")
      ->needs(input);
}

}  // namespace

void add_convert_command(CLI::App& app, ExitCode& /*exit_code*/) {
  const auto options = std::make_shared<ConvertOptions>();
  CLI::App* command =
      app.add_subcommand("convert", "Convert values with the oracle, and explain the results");
  CLI::Option* ptx =
      command
          ->add_option("--ptx", options->ptx, "A cvt form; give its source operands in PTX order")
          ->type_name("FORM");
  add_conversion_options(*command, *options, ptx);
  command->add_flag("--bits", options->bits, "Print only each result's bit pattern");
  add_array_options(*command, *options, ptx);

  // CLI11 takes -inf for an option. To keep all values in order, this positional turns every one
  // away, and they are collected with the arguments that CLI11 does not know.
  command->allow_extras()->validate_positionals();
  command
      ->add_option("VALUE",
                   "1.5, -inf, 0x1.8p0 or bits such as 0x3c00; default: lines of standard input")
      ->expected(1, -1)
      ->allow_extra_args()
      ->check([](const std::string&) { return std::string("collected as an extra"); });
  command->callback([options, command] { run_convert(*options, convert_values(*command)); });
}

}  // namespace convcheck
