#include "diagnose/case_patch.hpp"

#include "cases/layout.hpp"
#include "harness/block_judge.hpp"
#include "keys/block_keys.hpp"
#include "keys/case_keys.hpp"
#include "keys/elementwise.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

// Every key that a diagnosis may change, even where it has its default.
Json changeable_keys(const Contract& contract) {
  Json keys = demands_json({.contract = contract});
  shorten_via(contract.conversion, keys);
  keys.emplace("via", Json::array());
  keys.emplace("flush", "none");
  keys.emplace("relu", false);
  keys.emplace("integral", false);
  Json& places = keys["dst_at"] = Json::array();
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
  Json keys = demands_json({.contract = before});
  keys.update(Json::parse(case_patch));
  const JsonDocument document("the identified case", keys.dump());
  // As a body's, so that a patch may contradict a cvt form.
  Contract after = read_elementwise(document.root(), {BodySubject{}});
  // An array subject's own layout may decide these.
  after.junk_between_lanes = before.junk_between_lanes;
  after.src_words = before.src_words;
  after.dst_words = before.dst_words;
  for (int lane = 0; lane < before.lane_count; ++lane)
    after.lanes[lane].src_at = before.lanes[lane].src_at;
  return after;
}

}  // namespace

void shorten_via(const Conversion& conversion, Json& keys) {
  for (int i = 0; i + 1 < conversion.step_count; ++i) {
    const Format& from = i == 0 ? conversion.from : conversion.steps[i - 1].to;
    const Step& step = conversion.steps[i];
    const Step usual{.to = step.to, .saturation = default_saturation(from, step.to)};
    const bool needs_mode = is_integer(step.to) && !is_integer(from);
    if (same_step(step, usual) && !needs_mode) keys.at("via").at(i) = format_name(step.to);
  }
}

void declare_changes(const Contract& before, const Contract& after, Diagnosis& diagnosis) {
  const Json old_keys = changeable_keys(before);
  const Json new_keys = changeable_keys(after);
  // The last step's defaults follow from the format before it.
  const bool defaults_move =
      is_integer(target(after.conversion)) &&
      last_step_takes_integers(before.conversion) != last_step_takes_integers(after.conversion);
  Json changed;
  for (const auto& [key, value] : new_keys.items()) {
    if (value != old_keys.value(key, Json()) ||
        (defaults_move && (key == "round" || key == "saturation"))) {
      changed[key] = value;
    }
  }
  if (changed.empty()) return;
  diagnosis.case_patch = spaced_json(changed);
  diagnosis.declare = diagnosis.case_patch.substr(1, diagnosis.case_patch.size() - 2);
}

Case with_patch(Case subject_case, const std::string& case_patch) {
  if (block_rule(subject_case) == nullptr) {
    subject_case.contract = patched_contract(subject_case, case_patch);
    return subject_case;
  }
  // A block's patch states its whole rule. No patch moves an element in memory.
  BlockKeys keys;
  read_keys(block_keys(), JsonDocument("the identified case", case_patch).root(), keys);
  BlockRule& rule = keys.rule;
  rule.element_bits = block_rule(subject_case)->element_bits;
  subject_case.rule = rule;
  subject_case.contract.conversion.from = blocks::source(rule).format;
  subject_case.contract.conversion.steps[0].to = blocks::result(rule).format;
  return subject_case;
}

}  // namespace convcheck
