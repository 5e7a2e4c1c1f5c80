#include "convert/options.hpp"

#include <fmt/format.h>

#include <optional>

#include "cases/layout.hpp"
#include "support/error.hpp"
#include "support/json_document.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

template <class T>
T option_name(std::string_view text, std::string_view what,
              std::optional<T> (*find)(std::string_view),
              std::vector<std::string_view> (*names)()) {
  const std::optional<T> found = find(text);
  if (found) return *found;
  throw InputError(
      fmt::format("unknown {} {}\n  help: {}", what, in_quotes(text), suggest(text, names())));
}

Step option_step(const Format& from, std::string_view to, std::string_view round,
                 std::string_view saturation) {
  Step step{.to = option_name(to, "format", find_format, format_names)};
  if (!round.empty()) step.rounding = option_name(round, "round", find_rounding, rounding_names);
  step.saturation = saturation.empty()
                        ? default_saturation(from, step.to)
                        : option_name(saturation, "saturation", find_saturation, saturation_names);
  return step;
}

// FORMAT[/ROUND[/SATURATION]]
Step via_step(const Format& from, std::string_view text) {
  const auto take_part = [&text] {
    const std::string_view part = text.substr(0, text.find('/'));
    text.remove_prefix(smaller(part.size() + 1, text.size()));
    return part;
  };
  const std::string_view to = take_part();
  const std::string_view round = take_part();
  const Step step = option_step(from, to, round, text);
  if (step.rounding == Rounding::stochastic) {
    throw InputError("only the last step may round stochastically");
  }
  check_step(from, step);
  return step;
}

Step final_step(const Format& from, const ConvertOptions& options) {
  Step step = option_step(from, options.to, options.round, options.saturation);
  if (options.round.empty() && is_integer(step.to) && !is_integer(from)) {
    throw InputError(
        "from float to integer, --round has no default\n"
        "  help: use --round rz as in C, or --round rn to nearest");
  }
  step.relu = options.relu;
  step.integral = options.integral;
  set_ftz(from, step, options.ftz);
  check_step(from, step);
  return step;
}

}  // namespace

ConvertRequest read_request(const ConvertOptions& options) {
  if (options.from.empty() || options.to.empty()) {
    throw InputError("say what to convert: --from FORMAT and --to FORMAT, or --ptx FORM");
  }
  if (!options.scale_rule.empty() || !options.tensor_scale.empty()) {
    throw InputError("--scale-rule and --tensor-scale are for block formats, such as nvfp4");
  }
  if (options.via.size() >= max_steps) {
    throw InputError(fmt::format("--via takes at most {} formats", max_steps - 1));
  }
  Conversion conversion{option_name(options.from, "format", find_format, format_names), 0};
  Format current = conversion.from;
  for (const std::string& text : options.via) {
    conversion.steps[conversion.step_count++] = via_step(current, text);
    current = target(conversion);
  }
  conversion.steps[conversion.step_count++] = final_step(current, options);

  if (last_step(conversion).rounding == Rounding::stochastic) {
    return {conversion, options.rbits != 0 ? options.rbits : 32};
  }
  if (options.rbits != 0 || !options.random.empty()) {
    throw InputError("random bits are only for --round rs");
  }
  return {conversion};
}

}  // namespace convcheck
