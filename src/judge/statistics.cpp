#include "judge/statistics.hpp"

#include <fmt/core.h>

#include <bitset>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>

#include "inputs/boundaries.hpp"
#include "judge/judge.hpp"

namespace convcheck {
namespace {

constexpr size_t trials = 1 << 14;
constexpr double false_alarm_rate = 1e-9;
// A subject with only 8 random bits may be off by this much.
constexpr double rate_resolution = 1.0 / 256;

struct Probe {
  u64 code = 0;
  u64 inner = 0;  // The neighbour nearer to zero.
  double outward_chance = 0;
};

// Run-time operands keep their first setting throughout.
Probe measure_probe(const Contract& contract, u64 code) {
  const AdjustedInput<u64> input = adjusted_input(contract, code, setting(contract, 0));
  Probe probe{code, input.rounded(0).code};
  u32 largest_staying = 0;
  for (u32 bit = 1U << 31; bit >= 1U << 16; bit /= 2) {
    if (input.rounded(largest_staying | bit).code == probe.inner) largest_staying |= bit;
  }
  probe.outward_chance = 1 - std::ldexp(largest_staying, -32);
  return probe;
}

// An input for each eighth of the gap between neighbours, each sign, and subnormal results too.
std::vector<Probe> choose_probes(const Contract& contract) {
  const Conversion& conversion = contract.conversion;
  const Format& to = target(conversion);
  const std::vector<u64> values = boundary_values(conversion);
  std::map<std::tuple<int, bool, bool>, Probe> by_kind;
  for (u64 i = 0; i < 20'000; ++i) {
    const u64 code = values[mix(i) % values.size()];
    const Expected<u64> expected = expect(contract, 0, code, 0, setting(contract, 0));
    if (!in_domain(contract, code) || expected.code == expected.other ||
        !is_finite(to, expected.other) || is_free_zero(contract, expected.code)) {
      continue;
    }
    const Probe probe = measure_probe(contract, code);
    if (probe.outward_chance < 0.1 || probe.outward_chance > 0.9) continue;
    const bool subnormal = (probe.inner & magnitude_mask(to)) >> to.fraction_bits == 0;
    by_kind.try_emplace({static_cast<int>(probe.outward_chance * 8),
                         decode(conversion.from, code).negative, subnormal},
                        probe);
  }
  std::vector<Probe> probes;
  probes.reserve(by_kind.size());
  for (const auto& [kind, probe] : by_kind) probes.push_back(probe);
  return probes;
}

Calls repeated_calls(const Contract& contract, const std::vector<u64>& codes, size_t count) {
  Calls calls(contract);
  for (size_t i = 0; i < count; ++i) calls.add(codes, mix(i + 1) >> 8);
  return calls;
}

Finding statistics_finding(const Calls& calls, std::vector<int> lanes, std::string message) {
  Finding finding = finding_for(FindingKind::statistics, calls.contract(), calls.operands(0));
  finding.rbits.clear();
  finding.lanes = std::move(lanes);
  finding.message = std::move(message);
  return finding;
}

std::optional<Finding> test_rates(const Contract& contract, const Probe& probe, double tolerance,
                                  const Converter& run_subject) {
  const auto lanes = static_cast<size_t>(contract.lane_count);
  const Calls calls = repeated_calls(contract, std::vector(lanes, probe.code), trials);
  const std::vector<u32> results = run_subject(calls);
  const auto rate = [](const std::bitset<trials>& hits) {
    return static_cast<double>(hits.count()) / trials;
  };

  std::vector<std::bitset<trials>> outward(lanes);
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    std::bitset<trials>& own = outward[static_cast<size_t>(lane)];
    for (size_t i = 0; i < trials; ++i) {
      own[i] = result_lane(contract, &results[i * static_cast<size_t>(contract.dst_words)], lane) !=
               probe.inner;
    }
    if (std::abs(rate(own) - probe.outward_chance) > tolerance + rate_resolution) {
      return statistics_finding(
          calls, {lane},
          fmt::format("lane {} rounded away from zero in {:.1f}% of {} calls, where {:.1f}% is due",
                      lane, 100 * rate(own), trials, 100 * probe.outward_chance));
    }
    for (int other = 0; other < lane; ++other) {
      if (contract.lanes[other].random_word == contract.lanes[lane].random_word) continue;
      const double both = rate(own & outward[static_cast<size_t>(other)]);
      const double due = probe.outward_chance * probe.outward_chance;
      if (std::abs(both - due) > tolerance + 2 * rate_resolution) {
        return statistics_finding(
            calls, {other, lane},
            fmt::format("lanes {} and {} both rounded away from zero in {:.1f}% of {} calls, where "
                        "independent bits give {:.1f}%",
                        other, lane, 100 * both, trials, 100 * due));
      }
    }
  }
  return std::nullopt;
}

// With the same random bits, a lane must give the same result whatever the other lanes hold.
std::optional<Finding> test_isolation(const Contract& contract, u64 own_code, u64 other_code,
                                      const Converter& run_subject) {
  constexpr size_t count = 512;
  const auto lanes = static_cast<size_t>(contract.lane_count);
  const Calls alike = repeated_calls(contract, std::vector(lanes, own_code), count);
  const std::vector<u32> before = run_subject(alike);
  if (run_subject(alike) != before) return std::nullopt;  // It has a generator with its own state.
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    std::vector codes(lanes, other_code);
    codes[static_cast<size_t>(lane)] = own_code;
    const Calls mixed = repeated_calls(contract, codes, count);
    const std::vector<u32> after = run_subject(mixed);
    for (size_t at = 0; at < after.size(); at += static_cast<size_t>(contract.dst_words)) {
      if (result_lane(contract, &after[at], lane) != result_lane(contract, &before[at], lane)) {
        return statistics_finding(
            mixed, {lane},
            fmt::format(
                "with the same random bits, lane {} changed when only the other lanes' inputs did",
                lane));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> judge_statistics(const Contract& contract, const Converter& run_subject) {
  const std::vector<Probe> probes = choose_probes(contract);
  if (probes.empty()) return {};  // Every input is exact, or as good as.
  // Hoeffding's bound, with the false alarms shared among all lanes and pairs of all probes.
  const double tests =
      static_cast<double>(probes.size()) * contract.lane_count * (contract.lane_count + 1) / 2;
  const double tolerance = std::sqrt(std::log(2 * tests / false_alarm_rate) / (2 * trials));
  for (const Probe& probe : probes) {
    if (auto finding = test_rates(contract, probe, tolerance, run_subject)) return {*finding};
  }
  const u64 even_chance = probes[probes.size() / 2].code;
  for (const Probe& other : {probes.front(), probes.back()}) {
    if (auto finding = test_isolation(contract, even_chance, other.code, run_subject))
      return {*finding};
  }
  return {};
}

}  // namespace convcheck
