#include "identify/rule_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "diagnose/words.hpp"
#include "text/block_names.hpp"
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

struct RuleTable {
  std::string text;

  void add(std::string_view label, std::string_view value) {
    text += fmt::format("{:14}{}\n", label, value);
  }
};

std::string element_table(const Contract& contract, const Row& row) {
  const Conversion& conversion = contract.conversion;
  RuleTable table;
  std::vector<std::string> between;
  for (const Step& step : std::span(conversion.steps, conversion.step_count - 1)) {
    between.push_back(format_name(step.to));
  }
  table.add("rule", chain_text(conversion));
  table.add("rounding", rounding_name(last_step(conversion).rounding));
  table.add("saturation", saturation_line(contract));
  table.add("flushing", flushing_line(conversion));
  table.add("via", between.empty() ? "none" : fmt::format("{}", fmt::join(between, ", ")));
  const auto nan = std::ranges::find(row.diagnosis, DiagnosisKind::nan, &Diagnosis::kind);
  if (nan != row.diagnosis.end() && nan->matched == 0) table.add("NaN", nan->text);
  if (contract.free_zero_sign) table.add("zero sign", "not kept");
  if (contract.lane_count > 1) table.add("lane order", lane_order_line(contract));
  return table.text;
}

std::string_view block_nan_line(const BlockRule& rule) {
  switch (rule.nan) {
    case BlockNan::any: return rule.quantises ? "makes the scale NaN" : "gives NaN";
    case BlockNan::element: return "stays in its element, and does not change the scale";
    case BlockNan::ignore: return "not judged";
  }
  std::abort();
}

std::string block_table(const BlockRule& rule) {
  const BlockFormat& format = rule.format;
  RuleTable table;
  table.add("rule", fmt::format("{} -> {}", source_name(rule), target_name(rule)));
  table.add("block", fmt::format("{} {} elements, with an {} scale", format.size,
                                 format_name(format.element), format_name(format.scale)));
  table.add("scale rule", scale_rule_name(rule.scale_rule));
  if (rule.approximate_ulps != 0)
    table.add("quotients", fmt::format("off by up to {} ulp", rule.approximate_ulps));
  if (rule.min_scale != 0) table.add("least scale", both_ways(format.scale, rule.min_scale));
  if (rule.quantises) {
    table.add("zero block", rule.any_zero_scale
                                ? "any scale"
                                : "scale " + both_ways(format.scale, rule.zero_scale));
  }
  table.add("rounding", rounding_name(rule.rounding));
  table.add("saturation", saturation_name(rule.saturation));
  table.add("flushing", rule.flush ? "subnormal inputs" : "none");
  table.add("NaN", rule.finite_only ? "not tried, nor infinity" : block_nan_line(rule));
  if (rule.free_zero_sign) table.add("zero sign", "not kept");
  if (rule.free_padding) table.add("padding", "not judged");
  return table.text;
}

}  // namespace

std::string rule_table(const Case& guess, const Row& row) {
  return block_rule(guess) != nullptr ? block_table(*block_rule(guess))
                                      : element_table(guess.contract, row);
}

}  // namespace convcheck
