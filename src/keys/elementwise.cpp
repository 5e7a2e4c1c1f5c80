#include "keys/elementwise.hpp"

#include <fmt/core.h>

#include "cases/layout.hpp"
#include "cvt/form.hpp"
#include "harness/operands.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

bool agrees_with_form(const JsonValue& member, const Contract& form) {
  const std::string_view key = member.key;
  if (key == "lanes") return member.integer(1, max_lanes) == form.lane_count;
  if (key == "rbits")
    return form.random == RandomLayout::ptx && in_lower_case(member.text) == "ptx";
  static const KeyNames layout = names_of(lane_keys(), random_bit_keys());
  if (key == "via" || has_name(layout, key)) return false;
  const Conversion stated = with_key(form.conversion, member);
  return stated.from == form.conversion.from &&
         same_step(stated.steps[0], form.conversion.steps[0]);
}

Contract contract_of_form(const JsonValue& entry, const CvtSubject& cvt) {
  const Contract contract = parse_ptx_form(cvt.form).contract;
  for (const JsonValue& member : entry.members()) {
    if (agrees_with_form(member, contract)) continue;
    member.fail(fmt::format("{} contradicts {}", in_quotes(member.key), cvt.form),
                "remove the key: formats, modes and lanes follow from the form");
  }
  return contract;
}

void refuse_adjustments(const JsonValue& entry, Contract& contract) {
  for (const Key<Contract>& key : adjustment_keys()) {
    const JsonValue* member = entry.find(key.name);
    if (member == nullptr) continue;
    Contract stated = contract;
    stated.adjustment = {};
    stated.scales = {};
    key.read(*member, stated);
    if (key.write(stated) == key.write(contract)) continue;  // A cvt form may have its own.
    if (adjusts(contract.adjustment) && stated.free_zero_sign == contract.free_zero_sign) {
      member->fail(in_quotes(key.name) + " contradicts the cvt form",
                   "remove the key: the scales follow from the form");
    }
    contract.free_zero_sign = stated.free_zero_sign;
    if (run_time_words(stated) != 0) {
      member->fail_at_key(
          in_quotes(key.name) + R"( is passed at run time, and only to code of your own)",
          "give the case a body that reads it by that name");
    }
    if (adjusts(stated.adjustment)) {
      member->fail_at_key(in_quotes(key.name) + " describes a routine of your own",
                          R"(give the case a "subject" with a "body")");
    }
  }
}

}  // namespace

const Keys<Contract>& elementwise_keys() {
  static const Keys<Contract> keys =
      joined({conversion_keys(), random_bit_keys(), adjustment_keys(), lane_keys(), input_keys()});
  return keys;
}

Contract read_elementwise(const JsonValue& entry, const Subject& subject) {
  Contract contract;
  if (const auto* cvt = as<CvtSubject>(subject)) {
    contract = contract_of_form(entry, *cvt);
  } else {
    read_keys(conversion_keys(), entry, contract);
    read_keys(lane_keys(), entry, contract);
    read_keys(random_bit_keys(), entry, contract);
  }
  read_keys(input_keys(), entry, contract);
  if (has_own_code(subject)) {
    read_keys(adjustment_keys(), entry, contract);
  } else {
    refuse_adjustments(entry, contract);
  }
  return contract;
}

}  // namespace convcheck
