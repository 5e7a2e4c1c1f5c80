#include "diagnose/words.hpp"

#include <fmt/format.h>

#include "keys/describe.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {

std::string conversion_instance(const Contract& contract, u64 in, u64 out) {
  return fmt::format("{} gives {}", both_ways(contract.conversion.from, in),
                     both_ways(target(contract.conversion), out));
}

std::string chain_text(const Conversion& conversion) {
  const Format* from = &conversion.from;
  std::string text = format_name(*from);
  for (const Step& step : std::span(conversion.steps, conversion.step_count)) {
    const auto add = [&](bool applies, std::string_view mode) {
      if (applies) (text += ' ') += mode;
    };
    text += " -> " + format_name(step.to);
    add(step.rounding != Rounding::nearest_even || (is_integer(step.to) && !is_integer(*from)),
        rounding_name(step.rounding));
    const std::string_view saturation = saturation_remark(*from, step);
    add(!saturation.empty(), saturation);
    add(step.integral, "integral");
    add(step.flush_input || step.flush_result, "flushed");
    add(step.relu, "relu");
    from = &step.to;
  }
  return text;
}

std::string lanes_phrase(LaneSet lanes) {
  std::vector<std::string> runs;
  for (size_t first = 0; first < lanes.size(); ++first) {
    if (!lanes[first]) continue;
    size_t last = first;
    while (last + 1 < lanes.size() && lanes[last + 1]) ++last;
    runs.push_back(last > first + 1 ? fmt::format("{} to {}", first, last) : std::to_string(first));
    if (last > first + 1) first = last;
  }
  const std::string_view noun = lanes.count() > 1 ? "lanes" : "lane";
  if (runs.size() == 1) return fmt::format("{} {}", noun, runs.front());
  return fmt::format("{} {} and {}", noun, fmt::join(runs.begin(), runs.end() - 1, ", "),
                     runs.back());
}

}  // namespace convcheck
