#include <fmt/core.h>

#include <iostream>
#include <set>

#include "build/toolkit_layout.hpp"
#include "case_files/load.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "identify/identify.hpp"
#include "ledger/incomplete.hpp"
#include "ledger/shard.hpp"
#include "ledger/verdict.hpp"
#include "plan/devices.hpp"
#include "report/annotations.hpp"
#include "report/explain.hpp"
#include "report/text.hpp"
#include "run/replay.hpp"
#include "run/runner.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

template <class Enum>
void add_word_option(CLI::App& command, const std::string& name, Enum& value,
                     const std::string& help) {
  const std::vector<std::string> choices(words<Enum>.begin(), words<Enum>.end());
  command
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = find_word<Enum>(text).value(); }, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->default_str(std::string(word(value)));
}

void add_toolkit_option(CLI::App& command, std::filesystem::path& toolkit) {
  command
      .add_option("--toolkit", toolkit,
                  "The CUDA toolkit, or a conda or Python environment that has one (default: "
                  "CUDA_HOME, or that of nvcc on PATH)")
      ->type_name("DIR");
}

// Images often set CUDA_HOME, and a conda environment then puts another nvcc on PATH.
void note_other_toolkit(const std::filesystem::path& named) {
  const std::filesystem::path on_path = named.empty() ? toolkit_on_path() : "";
  if (on_path.empty()) return;
  const std::filesystem::path chosen = toolkit_folder(named);
  std::error_code absent;
  if (std::filesystem::equivalent(find_toolkit_files(chosen).nvcc, find_toolkit_files(on_path).nvcc,
                                  absent))
    return;
  fmt::print(stderr,
             "note: CUDA_HOME or CUDA_PATH chooses the toolkit in {}\n  help: to test that of the "
             "nvcc on PATH, add --toolkit {}\n",
             chosen.string(), on_path.string());
}

// Those that `run` and `identify` share.
void add_checking_options(CLI::App& command, RunOptions& options) {
  command
      .add_option("--device", options.asked.devices,
                  "cpu, cuda or cuda:N; may be repeated (default: all)")
      ->allow_extra_args(false);
  command
      .add_option("--filter", options.asked.filters, "Only cases whose id matches; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command
      .add_option_function<double>(
          "--timeout", [&options](double seconds) { options.timeout = seconds; },
          "For each row (default: 120, and 3600 for a sweep on the CPU)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9));
  add_word_option(command, "--load", options.asked.load,
                  "ptx tests the driver's compiler, cubin the toolkit's");
  add_toolkit_option(command, options.toolkit);
  command
      .add_option("--python", options.python,
                  "The interpreter for Python subjects (default: python3)")
      ->type_name("PROGRAM");
  command.add_option("--jobs", options.jobs, "How many cores to use (default: all)")
      ->check(CLI::Range(1, 1024));
}

std::vector<std::string> files_of(const std::vector<Case>& cases) {
  std::set<std::string> files;
  for (const Case& one : cases) {
    if (!one.built_in) files.insert(one.file);
  }
  return {files.begin(), files.end()};
}

void add_run(CLI::App& app, ExitCode& exit_code) {
  struct Arguments {
    RunOptions options{.jobs = usable_cores()};
    std::string shard = "1/1";
    bool allow_unverified = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  RunOptions& options = arguments->options;
  CLI::App& run = *app.add_subcommand("run", "Check cases and write a ledger");
  run.add_option("cases", options.paths, "Case files or folders (default: the built-in catalogue)");
  run.add_option("--ledger", options.ledger, "Where to write it (default: ledger.json)")
      ->type_name("FILE");
  add_checking_options(run, options);
  add_word_option(run, "--inputs", options.asked.inputs,
                  "auto is exhaustive, but quick for built-in cases and Python on the CPU");
  run.add_option("--shard", arguments->shard, "Only part K of N, with K from 1")->type_name("K/N");
  run.add_option("--runner", options.runner,
                 "This machine's name in the ledger (default: its GPU models, else cpu)")
      ->type_name("NAME");
  run.add_option("--commit", options.commit, "The commit to record (default: the checkout's)")
      ->type_name("ID");
  run.add_option("--timings", options.timings, "Write each row's times here, as TSV")
      ->type_name("FILE");
  run.add_option("--save-witnesses", options.witnesses,
                 "Write the failures' simplest inputs here, as a case file")
      ->type_name("FILE");
  run.add_flag("--allow-unverified", arguments->allow_unverified,
               "Exit with 0, not 3, where rows are UNVERIFIED");
  run.callback([arguments, &exit_code] {
    mark_incomplete(arguments->options.ledger);  // First, since the process may be killed.
    arguments->options.shard = parse_shard(arguments->shard);
    for (std::string& name : arguments->options.asked.devices) name = device_id(name);
    const std::vector<Case> cases = load_cases(arguments->options.paths);
    check_outputs({{"--ledger", arguments->options.ledger, FileKind::ledger},
                   {"--timings", arguments->options.timings, FileKind::timings},
                   {"--save-witnesses", arguments->options.witnesses, FileKind::saved_witnesses}},
                  files_of(cases));
    note_other_toolkit(arguments->options.toolkit);
    const Ledger ledger = Runner(arguments->options).run(cases);
    std::cout << text_report(ledger, wants_colour()) << github_annotations(ledger)
              << "Ledger: " << arguments->options.ledger.string() << '\n';
    if (const std::filesystem::path& file = arguments->options.witnesses; !file.empty()) {
      const size_t saved = save_witnesses(file, cases, ledger);
      std::cout << (saved == 0 ? "No witnesses: no input failed, so nothing was written to "
                               : "Witnesses of " + counted(saved, "case") + ": ")
                << file.string() << '\n';
    }
    exit_code = run_exit_code(ledger, arguments->allow_unverified);
  });
}

void add_identify(CLI::App& app, ExitCode& exit_code) {
  const auto options = std::make_shared<RunOptions>(
      RunOptions{.asked = {.inputs = InputLevel::exhaustive}, .jobs = usable_cores()});
  const auto output = std::make_shared<std::filesystem::path>();
  CLI::App& command = *app.add_subcommand("identify", "Say which rule each subject really follows");
  command.add_option("cases", options->paths, "Case files or folders; modes may be left out")
      ->required();
  add_checking_options(command, *options);
  add_word_option(command, "--inputs", options->asked.inputs, "Those that confirm a rule");
  command.add_option("--output", *output, "Write the finished cases here, not to standard output")
      ->type_name("FILE");
  command.callback([options, output, &exit_code] {
    for (std::string& name : options->asked.devices) name = device_id(name);
    const std::vector<Case> cases = load_cases(options->paths, Modes::may_be_unknown);
    check_outputs({{"--output", *output, FileKind::identified_cases}}, files_of(cases));
    note_other_toolkit(options->toolkit);
    const Identification found = identify(cases, *options, *output);
    std::cout << found.report;
    exit_code = found.exit_code;
  });
}

void print_devices(const Toolchain& toolchain) {
  Discoveries found;
  for (const DeviceKind kind : device_kinds) found[kind] = discover(kind, toolchain);
  for (const DeviceEntry& device : choose_devices({}, found, toolchain)) {
    if (!device.unusable.empty()) {
      fmt::print("{:<9} unusable: {}\n", device.id, device.unusable);
    } else {
      fmt::print("{:<9} {}, {}{}\n", device.id, device.model, device.architecture,
                 device.driver.empty() ? "" : ", driver " + device.driver);
    }
  }
  const auto print_tool = [](const char* name, const std::filesystem::path& path,
                             const std::string& version, const std::string& lack) {
    fmt::print("{:<9} {}\n", name,
               path.empty() ? lack : fmt::format("{}: {}", path.string(), version));
  };
  const std::string not_in_toolkit = "not found in " + toolchain.toolkit.string();
  print_tool("c++", toolchain.host_compiler, toolchain.host_version,
             "not found: cpu rows will be UNVERIFIED");
  print_tool("nvcc", toolchain.nvcc, toolchain.toolkit_version,
             not_in_toolkit + ": your own code will be UNVERIFIED on a GPU");
  print_tool("NVRTC", toolchain.nvrtc, toolchain.toolkit_version,
             not_in_toolkit + (toolchain.nvcc.empty() ? ": GPU rows will be UNVERIFIED"
                                                      : ": nvcc will build the built-in cases"));
}

void add_devices(CLI::App& app) {
  const auto toolkit = std::make_shared<std::filesystem::path>();
  CLI::App& devices = *app.add_subcommand(
      "devices", "Show the devices and compilers found, and why any is unusable");
  add_toolkit_option(devices, *toolkit);
  devices.callback([toolkit] {
    note_other_toolkit(*toolkit);
    print_devices(find_toolchain(*toolkit));
  });
}

}  // namespace

void note_stopped_run(const CLI::App& app) {
  const CLI::App& run = *app.get_subcommand("run");
  if (run.count() == 0) return;
  // The options may have been refused before they were stored, so this reads their text.
  std::vector<std::string> paths = run.get_option("--ledger")->results();
  if (paths.empty()) paths.push_back(RunOptions{}.ledger);
  for (const std::string& path : paths) mark_incomplete(path);
}

void add_run_commands(CLI::App& app, ExitCode& exit_code) {
  add_run(app, exit_code);
  add_identify(app, exit_code);
  add_devices(app);
}

}  // namespace convcheck
