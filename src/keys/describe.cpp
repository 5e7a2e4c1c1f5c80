#include "keys/describe.hpp"

#include <algorithm>

#include "keys/case_keys.hpp"
#include "keys/known_failure_keys.hpp"
#include "keys/witnesses.hpp"
#include "support/hash.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"

namespace convcheck {

std::string_view saturation_remark(const Format& from, const Step& step) {
  if (step.saturation != Saturation::none) return saturation_name(step.saturation);
  return default_saturation(from, step.to) == Saturation::none ? "" : "unsaturated";
}

std::string modes_text(const Contract& contract) {
  const Conversion& conversion = contract.conversion;
  const Step& step = last_step(conversion);
  std::string text(rounding_name(step.rounding));
  const int steps = conversion.step_count;
  const std::string_view saturation =
      saturation_remark(steps == 1 ? conversion.from : conversion.steps[steps - 2].to, step);
  if (!saturation.empty()) (text += ' ') += saturation;
  if (step.integral) text += " integral";
  if (step.flush_input || step.flush_result) text += " ftz";
  if (step.relu) text += " relu";
  if (step.positive_zero) text += " pzo";
  for (int i = 0; i + 1 < conversion.step_count; ++i) {
    text += (i == 0 ? " via " : ",") + format_name(conversion.steps[i].to);
  }
  const Adjustment& adjustment = contract.adjustment;
  if (adjustment.bias != 0) text += " bias " + std::to_string(adjustment.bias);
  if (adjustment.has_zero_point) text += " zero_point";
  if (adjustment.scaling != Scaling::none) text += " scale";
  if (adjustment.result_exponent != 0) text += " *2^" + std::to_string(adjustment.result_exponent);
  if (contract.lane_count > 1) text += " x" + std::to_string(contract.lane_count);
  return text;
}

ConversionNames conversion_names(const Case& subject_case) {
  const Conversion& conversion = subject_case.contract.conversion;
  if (block_rule(subject_case) == nullptr) {
    return {format_name(conversion.from), format_name(target(conversion)),
            modes_text(subject_case.contract)};
  }
  const BlockRule& rule = *block_rule(subject_case);
  std::string modes(rounding_name(rule.rounding));
  if (scale_rules_for(rule).size() > 1) (modes += ' ') += scale_rule_name(rule.scale_rule);
  if (rule.layout == ScaleLayout::tiled) (modes += ' ') += scale_layout_words.back();
  return {source_name(rule), target_name(rule), modes};
}

CaseEntry describe(const Case& subject_case) {
  const Contract& contract = subject_case.contract;
  const std::string demands = spaced_json(demands_json(subject_case));
  const ConversionNames names = conversion_names(subject_case);
  CaseEntry entry{.id = subject_case.id,
                  .note = subject_case.note,
                  .file = subject_case.file,
                  .line = subject_case.line,
                  .from = names.from,
                  .to = names.to,
                  .modes = names.modes,
                  .on = subject_case.on,
                  .demands = short_hash(demands)};
  for (const Witness& witness : subject_case.witnesses) {
    entry.witnesses.push_back(short_hash(spaced_json(witness_json(contract, witness))));
  }
  std::ranges::sort(entry.witnesses);
  std::string meaning = demands + spaced_json(means_json(subject_case));
  for (const std::string& hash : entry.witnesses) meaning += hash;
  entry.digest = short_hash(meaning);
  if (!subject_case.known_failures.empty()) {
    entry.known_failures = short_hash(spaced_json(known_failures_json(subject_case)));
  }
  return entry;
}

}  // namespace convcheck
