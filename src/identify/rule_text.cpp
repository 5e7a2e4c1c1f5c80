#include "identify/rule_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "diagnose/words.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

std::string saturation_line(const Contract& contract) {
  const Format& from = contract.conversion.from;
  std::string text(saturation_name(last_step(contract.conversion).saturation));
  if (last_step(contract.conversion).relu) text += ", and relu";
  if (!contract.domain.bounded) return text;
  return fmt::format("{}, as far as inputs from {} to {} show; others are left out", text,
                     decimal_text(from, contract.domain.min),
                     decimal_text(from, contract.domain.max));
}

std::string flushing_line(const Conversion& conversion) {
  const bool inputs = conversion.steps[0].flush_input;
  const bool results =
      std::ranges::any_of(std::span(conversion.steps, conversion.step_count), &Step::flush_result);
  return inputs && results ? "subnormal inputs and results"
         : inputs          ? "subnormal inputs"
         : results         ? "subnormal results"
                           : "none";
}

std::string lane_order_line(const Contract& contract) {
  std::vector<int> lanes(static_cast<size_t>(contract.lane_count));
  std::iota(lanes.begin(), lanes.end(), 0);
  std::ranges::sort(lanes, {}, [&](int lane) { return contract.lanes[lane].dst_at; });
  if (std::ranges::is_sorted(lanes)) return "as in the source";
  return fmt::format("input lanes {}, from the lowest bits of dst up", fmt::join(lanes, ", "));
}

}  // namespace

std::string rule_table(const Contract& contract, const Row& row) {
  const Conversion& conversion = contract.conversion;
  std::string text;
  const auto add = [&](std::string_view label, std::string_view value) {
    text += fmt::format("{:14}{}\n", label, value);
  };
  std::vector<std::string> between;
  for (const Step& step : std::span(conversion.steps, conversion.step_count - 1)) {
    between.push_back(format_name(step.to));
  }
  add("rule", chain_text(conversion));
  add("rounding", rounding_name(last_step(conversion).rounding));
  add("saturation", saturation_line(contract));
  add("flushing", flushing_line(conversion));
  add("via", between.empty() ? "none" : fmt::format("{}", fmt::join(between, ", ")));
  const auto nan = std::ranges::find(row.diagnosis, DiagnosisKind::nan, &Diagnosis::kind);
  if (nan != row.diagnosis.end() && nan->matched == 0) add("NaN", nan->text);
  if (contract.free_zero_sign) add("zero sign", "not kept");
  if (contract.lane_count > 1) add("lane order", lane_order_line(contract));
  return text;
}

}  // namespace convcheck
