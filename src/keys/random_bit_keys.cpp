#include <fmt/core.h>

#include "cases/layout.hpp"
#include "keys/elementwise.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

// As the PTX manual names the operands of cvt.rs.
constexpr auto operand_letters = std::to_array<std::string_view>({"a", "b", "e", "f"});

bool is_stochastic(const Contract& contract) {
  return last_step(contract.conversion).rounding == Rounding::stochastic;
}

void require_stochastic(const JsonValue& member, const Contract& contract) {
  if (is_stochastic(contract)) return;
  member.fail_at_key(in_quotes(member.key) + " is for stochastic rounding",
                     R"(add "round": "rs", or remove it)");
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

Json random_layout_json(const Contract& contract) {
  switch (contract.random) {
    case RandomLayout::none: break;
    case RandomLayout::ptx: return "ptx";
    case RandomLayout::opaque: return "opaque";
    case RandomLayout::low_bits: return {{"bits", contract.random_bits}};
  }
  return {};
}

Json share_json(const Contract& contract) {
  const auto share =
      std::ranges::count(std::span(contract.lanes, contract.lane_count), 0, &Lane::random_word);
  return only_if(contract.random != RandomLayout::none &&
                     share != smaller(default_share(contract), contract.lane_count),
                 share);
}

void read_slots(const JsonValue& list, Contract& contract) {
  require_stochastic(list, contract);
  if (contract.random != RandomLayout::ptx) list.fail_at_key(R"(slots need "rbits": "ptx")");
  const int slots = default_share(contract);
  Lane* lane = contract.lanes;
  for (const JsonValue& name : one_for_each_lane(list, contract)) {
    lane++->slot =
        slots - 1 - static_cast<int>(name.choice(std::span(operand_letters).first(slots)));
  }
}

Json slots_json(const Contract& contract) {
  if (contract.random == RandomLayout::none) return {};
  const std::span lanes(contract.lanes, contract.lane_count);
  const int slots = default_share(contract);
  const auto moved = [&](const Lane& lane) { return lane.slot != (&lane - lanes.data()) % slots; };
  if (std::ranges::none_of(lanes, moved)) return {};
  return unless_empty(lanes,
                      [&](const Lane& lane) { return operand_letters.at(slots - 1 - lane.slot); });
}

}  // namespace

const Keys<Contract>& random_bit_keys() {
  static const Keys<Contract> keys{
      {.name = "rbits",
       .read =
           [](const JsonValue& value, Contract& c) {
             require_stochastic(value, c);
             read_random_layout(value, c);
             share_random_words(c, default_share(c));
           },
       .write = random_layout_json,
       .need =
           [](const Contract& c) {
             return is_stochastic(c)
                        ? R"(say how "rs" takes its random bits: "ptx", {"bits": N} or "opaque")"
                        : "";
           }},
      {.name = "rbits_share",
       .read =
           [](const JsonValue& value, Contract& c) {
             require_stochastic(value, c);
             share_random_words(c, static_cast<int>(value.integer(1, max_lanes)));
           },
       .write = share_json},
      {.name = "rbits_slots", .read = read_slots, .write = slots_json}};
  return keys;
}

}  // namespace convcheck
