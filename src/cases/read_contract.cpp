#include <fmt/core.h>

#include <cstdlib>

#include "cases/case_json.hpp"
#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "cases/read_domain.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

constexpr int max_array_bits = 8192;

// Returns the number of words that the lanes span.
int read_offsets(const JsonValue& list, int bits, int Lane::*at, Contract& contract) {
  const std::span<const JsonValue> offsets = one_for_each_lane(list, contract);
  int end = 0;
  for (int i = 0; i < contract.lane_count; ++i) {
    const int offset = static_cast<int>(offsets[i].integer(0, max_array_bits - bits));
    for (int other = 0; other < i; ++other) {
      if (std::abs(offset - contract.lanes[other].*at) >= bits) continue;
      offsets[i].fail(fmt::format("lane {} overlaps lane {}", i, other),
                      fmt::format("offsets count bits, and each lane has {}", bits));
    }
    contract.lanes[i].*at = offset;
    end = larger(end, offset + bits);
  }
  return words_for(end);
}

void read_random_layout(const JsonValue& rbits, Contract& contract) {
  if (rbits.kind == JsonValue::Kind::object) {
    rbits.allow_keys({"bits"});
    contract.random = RandomLayout::low_bits;
    contract.random_bits = static_cast<int>(rbits.at("bits").integer(1, 32));
    return;
  }
  if (rbits.kind == JsonValue::Kind::number) rbits.fail("a bare number", R"(write {"bits": N})");
  const bool is_ptx = rbits.choice(std::to_array<std::string_view>({"ptx", "opaque"})) == 0;
  contract.random = is_ptx ? RandomLayout::ptx : RandomLayout::opaque;
  const Conversion& conversion = contract.conversion;
  const int steps = conversion.step_count;
  const Format& rounded = steps == 1 ? conversion.from : conversion.steps[steps - 2].to;
  if (is_ptx && (rounded != formats::f32 || default_share(contract) == 0)) {
    rbits.fail(fmt::format("no cvt.rs converts {} to {}", format_name(rounded),
                           format_name(target(conversion))),
               R"(use {"bits": N} or "opaque"; "ptx" is for f32 to f16, bf16, fp8, fp6 and fp4)");
  }
}

void read_slots(const JsonValue& list, Contract& contract) {
  if (contract.random != RandomLayout::ptx) list.fail_at_key(R"(slots need "rbits": "ptx")");
  const int slots = default_share(contract);
  Lane* lane = contract.lanes;
  for (const JsonValue& name : one_for_each_lane(list, contract)) {
    lane++->slot =
        slots - 1 - static_cast<int>(name.choice(std::span(operand_letters).first(slots)));
  }
}

void read_random_bits(const JsonValue& entry, Contract& contract) {
  if (last_step(contract.conversion).rounding != Rounding::stochastic) {
    for (const std::string_view key : {"rbits", "rbits_share", "rbits_slots"}) {
      if (const JsonValue* stray = entry.find(key)) {
        stray->fail_at_key(in_quotes(key) + " is for stochastic rounding",
                           R"(add "round": "rs", or remove it)");
      }
    }
    return;
  }
  read_random_layout(
      entry.at("rbits", R"(say how "rs" takes its random bits: "ptx", {"bits": N} or "opaque")"),
      contract);
  const JsonValue* share = entry.find("rbits_share");
  share_random_words(contract, share != nullptr ? static_cast<int>(share->integer(1, max_lanes))
                                                : default_share(contract));
  if (const JsonValue* slots = entry.find("rbits_slots")) read_slots(*slots, contract);
}

void read_nan_rule(const JsonValue& rule, Contract& contract) {
  const std::string text = in_lower_case(rule.text);
  const bool is_word = text.size() > 1 && text.find_first_of("0123456789") == std::string::npos &&
                       text.find("inf") == std::string::npos;
  if (is_word && text != "any" && text != "ignore") {
    rule.fail("unknown NaN rule " + in_quotes(rule.text),
              R"(use "any", "ignore", or a bit pattern such as "0x7fff")");
  }
  contract.nan = !is_word ? NanRule::pattern : text == "any" ? NanRule::any : NanRule::ignore;
  contract.nan_pattern = is_word ? 0 : read_value(rule, target(contract.conversion));
}

void read_input_rules(const JsonValue& entry, Contract& contract) {
  if (const JsonValue* rule = entry.find("nan")) read_nan_rule(*rule, contract);
  read_domain(entry, contract);
}

}  // namespace

std::span<const JsonValue> one_for_each_lane(const JsonValue& list, const Contract& contract) {
  const std::span<const JsonValue> items = list.one_or_many();
  if (std::ssize(items) != contract.lane_count) {
    list.fail(fmt::format("{} given, but \"lanes\" is {}", items.size(), contract.lane_count),
              "list one for each lane, lane 0 first");
  }
  return items;
}

Contract read_contract(const JsonValue& entry) {
  const JsonValue* lanes = entry.find("lanes");
  Contract contract =
      dense_contract(read_conversion(entry),
                     lanes != nullptr ? static_cast<int>(lanes->integer(1, max_lanes)) : 1);
  const Conversion& conversion = contract.conversion;
  if (const JsonValue* list = entry.find("src_at")) {
    contract.src_words = read_offsets(*list, width(conversion.from), &Lane::src_at, contract);
    contract.junk_between_lanes = true;
  }
  if (const JsonValue* list = entry.find("dst_at")) {
    contract.dst_words = read_offsets(*list, width(target(conversion)), &Lane::dst_at, contract);
  }
  read_random_bits(entry, contract);
  read_input_rules(entry, contract);
  return contract;
}

Contract read_contract(const JsonValue& entry, const PtxForm& form) {
  Contract contract = form.contract;
  check_conversion_agrees(entry, form);
  for (const JsonValue& member : entry.members()) {
    const std::string_view key = member.key;
    if (key == "via" || key == "src_at" || key == "dst_at" || key.starts_with("rbits_") ||
        (key == "lanes" && member.integer(1, max_lanes) != contract.lane_count) ||
        (key == "rbits" &&
         (contract.random != RandomLayout::ptx || in_lower_case(member.text) != "ptx"))) {
      contradict_form(member, form);
    }
  }
  read_input_rules(entry, contract);
  return contract;
}

}  // namespace convcheck
