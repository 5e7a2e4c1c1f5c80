#include "judge/probes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "harness/expectation.hpp"
#include "inputs/calls.hpp"

namespace convcheck {
namespace {

// Nothing if the input does not lie between two finite results that can be told apart.
std::optional<Probe> measure(const Contract& contract, u64 code) {
  const Operands operands = setting(contract, 0);
  const Expected<u64> expected = expect(contract, 0, code, 0, operands);
  if (expected.code == expected.other || !is_finite(target(contract.conversion), expected.other) ||
      (is_free_zero(contract, expected.code) && is_free_zero(contract, expected.other))) {
    return std::nullopt;
  }
  const AdjustedInput<u64> input = adjusted_input(contract, code, operands);
  Probe probe{code, input.rounded(0).code};
  u32 largest_staying = 0;
  for (u32 bit = 1U << 31; bit >= 1U << 16; bit /= 2) {
    if (input.rounded(largest_staying | bit).code == probe.inner) largest_staying |= bit;
  }
  probe.outward_chance = 1 - std::ldexp(largest_staying, -32);
  return probe;
}

const Probe& nearest(const std::vector<Probe>& probes, double chance) {
  return *std::ranges::min_element(
      probes, {}, [&](const Probe& probe) { return std::abs(probe.outward_chance - chance); });
}

std::vector<Probe> spread_probes(const Contract& contract, const std::vector<Probe>& all) {
  const Format& to = target(contract.conversion);
  std::map<std::tuple<int, bool, bool>, Probe> by_kind;
  for (u64 draw = 0; draw < all.size(); ++draw) {
    const Probe& probe = all[mix(draw) % all.size()];
    if (probe.outward_chance < 0.1 || probe.outward_chance > 0.9) continue;
    const bool subnormal = (probe.inner & magnitude_mask(to)) >> to.fraction_bits == 0;
    by_kind.try_emplace({static_cast<int>(probe.outward_chance * 8),
                         decode(contract.conversion.from, probe.code).negative, subnormal},
                        probe);
  }
  std::vector<Probe> probes;
  probes.reserve(by_kind.size());
  for (const auto& [kind, probe] : by_kind) probes.push_back(probe);
  return probes;
}

}  // namespace

Probes choose_probes(const Contract& contract) {
  constexpr std::array chances_in_a_binade{1 / 16.0, 1 / 8.0, 1 / 4.0,  1 / 2.0,
                                           3 / 4.0,  7 / 8.0, 15 / 16.0};
  constexpr std::array extreme_chances{1 / 128.0, 1 / 64.0, 1 / 32.0, 1 / 16.0, 3 / 32.0};

  std::map<std::pair<int, bool>, std::vector<Probe>> binades;
  std::vector<Probe> all;
  for (const u64 code : directed_values(contract, 0)) {
    const Exact<u64> value = decode(contract.conversion.from, code);
    std::vector<Probe>& own = binades[{value.exponent + value.leading_bit, value.negative}];
    // Values rise within a binade. Far below the target's range, a few stand for the rest.
    const bool is_far_below = !own.empty() && own.back().outward_chance < 1.0 / 4096 &&
                              (own.back().inner & magnitude_mask(target(contract.conversion))) == 0;
    if (is_far_below && mix(code) % 64 != 0) continue;
    if (const std::optional<Probe> probe = measure(contract, code))
      all.push_back(own.emplace_back(*probe));
  }
  std::erase_if(binades, [](const auto& binade) { return binade.second.empty(); });

  Probes probes{spread_probes(contract, all)};
  for (const auto& [binade, own] : binades) {
    std::vector<Probe>& chosen = probes.by_binade.emplace_back();
    for (const double chance : chances_in_a_binade) {
      const Probe& probe = nearest(own, chance);
      if (chosen.empty() || chosen.back().code != probe.code) chosen.push_back(probe);
    }
  }
  for (const double extreme : extreme_chances) {
    for (const double chance : {extreme, 1 - extreme}) {
      std::vector<Probe> chosen;
      for (const auto& [binade, own] : binades) {
        const Probe& probe = nearest(own, chance);
        if (std::abs(probe.outward_chance - chance) < extreme / 4) chosen.push_back(probe);
      }
      if (!chosen.empty()) probes.by_chance.push_back(std::move(chosen));
    }
  }
  return probes;
}

}  // namespace convcheck
