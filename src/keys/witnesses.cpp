#include "keys/witnesses.hpp"

#include <fmt/core.h>

#include "harness/expectation.hpp"
#include "harness/operands.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

constexpr size_t max_constants = 256;

// What a witness says about one lane.
struct LaneClaim {
  int lane = 0;
  u64 in = 0;
  u32 random_word = 0;
  u64 out = 0;
  Operands operands;

  Expected<u64> expected(const Contract& contract) const {
    return expect<u64>(contract, lane, in, random_word, operands);
  }

  bool holds_under(const Contract& contract) const {
    return accepts(contract, expected(contract), out);
  }
};

// The keys that would make the claim true, each changed alone.
std::string modes_that_give(const Contract& contract, const LaneClaim& claim) {
  const Conversion& conversion = contract.conversion;
  const Format& to = target(conversion);
  if (is_nan(conversion.from, claim.in)) {
    return fmt::format(R"("nan": "{}")", pattern_text(to, claim.out));
  }
  std::string found;
  const auto attempt = [&](const std::string& keys, auto change) {
    Contract variant = contract;
    change(variant.conversion.steps[conversion.step_count - 1], variant.conversion);
    const Expected<u64> expected = claim.expected(variant);
    if (expected.demand != Demand::nothing && accepts(variant, expected, claim.out)) {
      found += (found.empty() ? "" : " or ") + keys;
    }
  };
  for (const std::string_view name : rounding_names()) {
    const Rounding mode = find_rounding(name).value_or(Rounding::stochastic);
    if (mode == Rounding::stochastic) continue;
    attempt(fmt::format(R"("round": "{}")", name),
            [&](Step& step, auto&) { step.rounding = mode; });
  }
  for (const std::string_view name : saturation_names()) {
    const Saturation mode = find_saturation(name).value_or(Saturation::none);
    if (mode == Saturation::unit && (is_integer(to) || !to.has_zero || to.bias < 1)) continue;
    attempt(fmt::format(R"("saturation": "{}")", name),
            [&](Step& step, auto&) { step.saturation = mode; });
  }
  attempt(R"("relu": true)", [](Step& step, auto&) { step.relu = step.to.has_zero; });
  attempt(R"("flush": "inputs")", [](Step& step, auto&) { step.flush_input = true; });
  attempt(R"("flush": "results")", [](Step& step, auto&) { step.flush_result = true; });
  if (conversion.step_count > 1) {
    attempt(R"(no "via")", [](Step& step, Conversion& chain) { chain = {chain.from, 1, {step}}; });
  } else {
    for (const Format& via : {formats::f32, formats::f16, formats::bf16}) {
      if (width(via) <= width(to) && via != formats::f32) continue;
      attempt(fmt::format(R"("via": ["{}"])", format_name(via)),
              [&](Step& step, Conversion& chain) {
                chain = {chain.from, 2, {{.to = via}, step}};
              });
    }
  }
  return found;
}

void check_claim(const JsonValue& stated, const Contract& contract, const LaneClaim& claim) {
  const Format& from = contract.conversion.from;
  const Format& to = target(contract.conversion);
  const Expected<u64> expected = claim.expected(contract);
  if (expected.demand == Demand::nothing) {
    stated.fail(
        "this result would never be checked, since the case leaves NaN unjudged",
        fmt::format(R"(demand it with "nan": "{}", or remove "out")", pattern_text(to, claim.out)));
  }
  if (accepts(contract, expected, claim.out)) return;
  const std::string modes = modes_that_give(contract, claim);
  stated.fail(
      fmt::format("the witness contradicts the oracle: {} gives {}, not {}{}",
                  both_ways(from, claim.in), both_ways(to, expected.code), both_ways(to, claim.out),
                  contract.lane_count > 1 ? fmt::format(", in lane {}", claim.lane) : ""),
      modes.empty() ? "no one mode gives it; check the value, and that lane 0 comes first"
                    : modes + " would give it");
}

// A lone value stands for every lane.
const JsonValue& lane_value(const JsonValue& values, const Contract& contract, int lane) {
  return values.kind == JsonValue::Kind::array ? one_for_each_lane(values, contract)[lane] : values;
}

u64 read_input(const JsonValue& value, const Contract& contract) {
  const u64 code = read_value(value, contract.conversion.from);
  if (!in_domain(contract, code)) {
    value.fail(both_ways(contract.conversion.from, code) + " is outside the case's domain",
               R"(remove it, or widen "domain")");
  }
  return code;
}

std::vector<u32> read_random_words(const JsonValue& stated, const Contract& contract) {
  if (contract.random_words == 0) stated.fail_at_key("the case does not round stochastically");
  std::vector<u32> result;
  for (const JsonValue& value : stated.one_or_many()) {
    result.push_back(static_cast<u32>(read_value(value, formats::u32)));
  }
  if (stated.kind != JsonValue::Kind::array) result.resize(contract.random_words, result.front());
  if (std::ssize(result) != contract.random_words) {
    stated.fail(
        fmt::format("{} words given, but the case has {}", result.size(), contract.random_words));
  }
  return result;
}

void check_outputs(const JsonValue& outputs, const Witness& witness, const Contract& contract) {
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const JsonValue& stated = lane_value(outputs, contract, lane);
    LaneClaim claim{lane, witness.in[lane], 0, read_value(stated, target(contract.conversion)),
                    witness.operands};
    if (!witness.rbits.empty()) {
      claim.random_word = witness.rbits[contract.lanes[lane].random_word];
    } else if (contract.random_words != 0) {
      const LaneClaim with_all_ones{lane, claim.in, ~u32{0}, claim.out, claim.operands};
      if (claim.holds_under(contract) != with_all_ones.holds_under(contract)) {
        stated.fail("this result depends on the random bits", R"(give the witness "rbits")");
      }
    }
    check_claim(stated, contract, claim);
  }
}

Operands read_witness_operands(const JsonValue& witness, const Contract& contract) {
  const auto read = [&](std::string_view key, const Format& format, const OperandValues& values,
                        u32 unused) {
    const JsonValue* stated = witness.find(key);
    if (values.count == 0) {
      if (stated != nullptr) stated->fail_at_key("the case has no " + in_quotes(key));
      return unused;
    }
    if (stated == nullptr && values.count == 1) return values.words[0];
    return static_cast<u32>(read_value(witness.at(key, "say which value it runs with"), format));
  };
  return {read("scale", formats::f32, contract.scales, Operands{}.scale),
          static_cast<int>(read("zero_point", formats::i32, contract.zero_points, 0))};
}

}  // namespace

Witness read_witness(const JsonValue& entry, const Contract& contract) {
  if (entry.kind != JsonValue::Kind::object) {
    entry.fail("a witness is an object", R"(write {"in": 1.5} or {"in": 1.5, "out": "0x3e00"})");
  }
  entry.allow_keys({"in", "out", "rbits", "scale", "zero_point", "note"});
  Witness witness;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    witness.in.push_back(read_input(lane_value(entry.at("in"), contract, lane), contract));
  }
  witness.operands = read_witness_operands(entry, contract);
  if (const JsonValue* note = entry.find("note")) note->string();
  if (const JsonValue* rbits = entry.find("rbits")) {
    witness.rbits = read_random_words(*rbits, contract);
  }
  if (const JsonValue* out = entry.find("out")) check_outputs(*out, witness, contract);
  return witness;
}

Json witness_json(const Contract& contract, const Witness& witness) {
  Json keys{{"in", patterns_json(contract.conversion.from, witness.in)}};
  if (!witness.rbits.empty()) keys["rbits"] = patterns_json(formats::u32, witness.rbits);
  if (has_scale(contract)) keys["scale"] = pattern_text(formats::f32, witness.operands.scale);
  if (contract.adjustment.has_zero_point) keys["zero_point"] = witness.operands.zero_point;
  if (witness.block_scale) keys["block_scale"] = pattern_text(formats::u8, *witness.block_scale);
  return keys;
}

std::vector<u64> read_constants(const JsonValue& list, const Contract& contract) {
  if (list.array().empty() || list.items.size() > max_constants) {
    list.fail(fmt::format("a case lists 1 to {} constants", max_constants),
              "without the key it gets the usual ones");
  }
  std::vector<u64> codes;
  for (const JsonValue& value : list.items) codes.push_back(read_input(value, contract));
  return codes;
}

}  // namespace convcheck
