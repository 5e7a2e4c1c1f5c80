#include "diagnose/case_keys.hpp"

#include <nlohmann/json.hpp>

#include "cases/case_json.hpp"
#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "harness/block_judge.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

using nlohmann::ordered_json;

// Every key that a diagnosis may change, even where it has its default.
ordered_json changeable_keys(const Contract& contract) {
  ordered_json keys = ordered_json::parse(demands_json({.contract = contract}));
  shorten_via(contract.conversion, keys);
  keys.emplace("via", ordered_json::array());
  keys.emplace("flush", "none");
  keys.emplace("relu", false);
  keys.emplace("integral", false);
  ordered_json& places = keys["dst_at"] = ordered_json::array();
  for (const Lane& lane : std::span(contract.lanes, contract.lane_count))
    places.push_back(lane.dst_at);
  return keys;
}

bool last_step_takes_integers(const Conversion& conversion) {
  const int steps = conversion.step_count;
  return is_integer(steps == 1 ? conversion.from : conversion.steps[steps - 2].to);
}

Contract patched_contract(const Case& subject_case, const std::string& case_patch) {
  const Contract& before = subject_case.contract;
  ordered_json keys = ordered_json::parse(demands_json({.contract = before}));
  keys.update(ordered_json::parse(case_patch));
  const JsonDocument document("the identified case", keys.dump());
  Contract after = read_contract(document.root());
  read_adjustment(document.root(), subject_case.subject.kind, after);
  // An array subject's own layout may decide these.
  after.junk_between_lanes = before.junk_between_lanes;
  after.src_words = before.src_words;
  after.dst_words = before.dst_words;
  for (int lane = 0; lane < before.lane_count; ++lane)
    after.lanes[lane].src_at = before.lanes[lane].src_at;
  return after;
}

}  // namespace

std::string spaced_json(const ordered_json& value) {
  // With an indent of zero, a line ends after each comma and beside each bracket, and nowhere else.
  std::string text;
  for (const char c : value.dump(0)) {
    if (c != '\n' || text.ends_with(',')) text += c == '\n' ? ' ' : c;
  }
  return text;
}

void shorten_via(const Conversion& conversion, ordered_json& keys) {
  for (int i = 0; i + 1 < conversion.step_count; ++i) {
    const Format& from = i == 0 ? conversion.from : conversion.steps[i - 1].to;
    const Step& step = conversion.steps[i];
    const Step usual{.to = step.to, .saturation = default_saturation(from, step.to)};
    const bool needs_mode = is_integer(step.to) && !is_integer(from);
    if (same_step(step, usual) && !needs_mode) keys.at("via").at(i) = format_name(step.to);
  }
}

void declare_changes(const Contract& before, const Contract& after, Diagnosis& diagnosis) {
  const ordered_json old_keys = changeable_keys(before);
  const ordered_json new_keys = changeable_keys(after);
  // The last step's defaults follow from the format before it.
  const bool defaults_move =
      is_integer(target(after.conversion)) &&
      last_step_takes_integers(before.conversion) != last_step_takes_integers(after.conversion);
  ordered_json changed;
  for (const auto& [key, value] : new_keys.items()) {
    if (value != old_keys.value(key, ordered_json()) ||
        (defaults_move && (key == "round" || key == "saturation"))) {
      changed[key] = value;
    }
  }
  if (changed.empty()) return;
  diagnosis.case_patch = spaced_json(changed);
  diagnosis.declare = diagnosis.case_patch.substr(1, diagnosis.case_patch.size() - 2);
}

Case with_patch(Case subject_case, const std::string& case_patch) {
  if (!subject_case.block) {
    subject_case.contract = patched_contract(subject_case, case_patch);
    return subject_case;
  }
  // A block's patch states its whole rule. No patch moves an element in memory.
  BlockRule rule = read_block_rule(JsonDocument("the identified case", case_patch).root());
  rule.element_bits = subject_case.block->element_bits;
  subject_case.block = rule;
  subject_case.contract.conversion.from = blocks::source(rule).format;
  subject_case.contract.conversion.steps[0].to = blocks::result(rule).format;
  return subject_case;
}

}  // namespace convcheck
