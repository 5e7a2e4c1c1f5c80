#include "diagnose/lanes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "diagnose/words.hpp"
#include "judge/judge.hpp"

namespace convcheck {
namespace {

// For each result lane, finds the input lane whose conversion it most often equals.
std::vector<int> likeliest_sources(const Evidence& evidence) {
  const Contract& contract = evidence.contract();
  const auto lanes = static_cast<size_t>(contract.lane_count);
  const size_t sampled_calls = 16384 / lanes;
  const u64 all_ones = code_mask(target(contract.conversion));
  std::vector<std::array<int, max_lanes>> agreements(lanes);
  std::array<u64, max_lanes> right{};
  for (size_t sample = 0; sample < sampled_calls; ++sample) {
    const size_t call = mix(sample) % evidence.size();
    for (size_t lane = 0; lane < lanes; ++lane) {
      right[lane] =
          expected_lane(contract, evidence.calls().operands(call), static_cast<int>(lane)).code;
    }
    for (size_t lane = 0; lane < lanes; ++lane) {
      const u64 got = evidence.output(call, static_cast<int>(lane));
      if (got == all_ones) continue;  // Sign extension may have covered it.
      for (size_t from = 0; from < lanes; ++from)
        agreements[lane][from] += got == right[from] ? 1 : 0;
    }
  }
  std::vector<int> sources;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const std::array<int, max_lanes>& counts = agreements[lane];
    const int* best = std::ranges::max_element(counts);
    const bool is_clear = *best > counts[lane] + counts[lane] / 4 + 16;
    sources.push_back(static_cast<int>(is_clear ? best - counts.data() : static_cast<long>(lane)));
  }
  return sources;
}

std::string leak_list(const std::vector<LaneSet>& leaks_into) {
  constexpr size_t most_named = 4;
  std::vector<std::string> leaks;
  for (size_t lane = 0; lane < leaks_into.size(); ++lane) {
    if (leaks_into[lane].none()) continue;
    leaks.push_back(fmt::format("{} into lane {}", lanes_phrase(leaks_into[lane]), lane));
  }
  const size_t named = std::min(leaks.size(), most_named);
  return fmt::format(
      "{}{}", fmt::join(std::span(leaks).first(named), "; "),
      named < leaks.size() ? fmt::format("; and into {} more", leaks.size() - named) : "");
}

std::optional<Cause> routing_cause(const std::vector<int>& sources) {
  LaneSet used;
  std::vector<LaneSet> moved(sources.size());
  for (size_t lane = 0; lane < sources.size(); ++lane) {
    used |= only_lane(sources[lane]);
    if (sources[lane] != static_cast<int>(lane)) moved[lane] = only_lane(sources[lane]);
  }
  if (used.count() < sources.size()) {
    return Cause{DiagnosisKind::cross_lane, "converts the wrong lane: " + leak_list(moved)};
  }
  if (std::ranges::is_sorted(sources)) return std::nullopt;
  return Cause{
      DiagnosisKind::lane_order,
      fmt::format("writes its results in the order of input lanes {}", fmt::join(sources, ", "))};
}

// Tries the rule that results are widened, with their sign, to words of `bits` and ORed together.
bool fit_sign_extension(const Evidence& evidence, int bits, Rule& rule) {
  const Contract& contract = evidence.contract();
  const Format& to = target(contract.conversion);
  const std::span lanes(contract.lanes, contract.lane_count);
  Rule trial = rule;
  bool explains_some = false;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const int at = contract.lanes[lane].dst_at;
    for (const Lane& other : lanes) {
      if (other.dst_at >= at || other.dst_at / bits != at / bits) continue;
      trial.lanes[lane].covering_signs |= 1ULL << (other.dst_at + width(to) - 1) % 64;
    }
    for (size_t call = 0; call < evidence.size(); ++call) {
      if (!is_covered(trial, evidence, call, lane)) continue;
      if (evidence.output(call, lane) != code_mask(to)) return false;
      explains_some = explains_some || evidence.is_wrong(call, lane);
    }
  }
  if (explains_some) rule = trial;
  return explains_some;
}

struct Suspect {
  size_t call;
  int lane;
};

std::vector<Suspect> some_of(const Unexplained& wrong) {
  const size_t most_of_a_lane = std::max<size_t>(256 / wrong.lanes.count(), 8);
  std::vector<Suspect> suspects;
  for (int lane = 0; lane < max_lanes; ++lane) {
    const std::vector<u32>& calls = wrong.calls.at(static_cast<size_t>(lane));
    for (size_t i = 0; i < calls.size(); i += calls.size() / most_of_a_lane + 1) {
      suspects.push_back({calls[i], lane});
    }
  }
  return suspects;
}

}  // namespace

LaneSet only_lane(int lane) { return {1ULL << lane}; }

int first_lane(LaneSet lanes) { return std::countr_zero(lanes.to_ullong()); }

std::vector<Cause> fit_routing(const Evidence& evidence, Rule& rule) {
  if (evidence.contract().lane_count == 1) return {};
  std::vector<Cause> causes;
  const std::vector<int> sources = likeliest_sources(evidence);
  for (size_t lane = 0; lane < sources.size(); ++lane) rule.lanes[lane].source = sources[lane];
  if (const auto cause = routing_cause(sources)) causes.push_back(*cause);
  if (fit_sign_extension(evidence, 64, rule) || fit_sign_extension(evidence, 32, rule) ||
      fit_sign_extension(evidence, 16, rule)) {
    causes.push_back(
        {DiagnosisKind::sign_extension,
         "sign-extends a negative lane as it packs, so ones cover the lanes above it"});
  }
  return causes;
}

std::optional<Cause> find_leaks(const Evidence& evidence, const Unexplained& wrong,
                                const CallRunner& run) {
  const Contract& contract = evidence.contract();
  if (wrong.count == 0) return std::nullopt;
  const std::vector<Suspect> suspects = some_of(wrong);
  // Each suspect call runs again once for each lane, with only that lane and the wrong one kept,
  // and then in these forms.
  enum Probe { as_it_was, with_no_junk, further_probes };
  const auto lanes = static_cast<size_t>(contract.lane_count);
  Calls calls(contract);
  for (const auto& [call, lane] : suspects) {
    const u32* operands = evidence.calls().operands(call);
    std::vector<u32> junkless(operands, operands + operand_words(contract));
    std::fill_n(junkless.begin(), contract.src_words, 0);
    for (int other = 0; other < contract.lane_count; ++other) {
      add_reduced_call(calls, operands, only_lane(lane) | only_lane(other));
      write_field(junkless.data(), contract.lanes[other].src_at, width(contract.conversion.from),
                  evidence.input(call, other));
    }
    calls.add_words(evidence.calls().words(call, 1));
    calls.add_words(junkless);
  }
  const Evidence probes(calls, run);

  std::vector<LaneSet> leaks_into(lanes);
  LaneSet moved_by_junk;
  LaneSet moved_by_others;
  for (size_t i = 0; i < suspects.size(); ++i) {
    const int lane = suspects[i].lane;
    const auto result = [&](size_t probe) {
      return probes.output(i * (lanes + further_probes) + probe, lane);
    };
    const u64 before = evidence.output(suspects[i].call, lane);
    if (result(lanes + as_it_was) != before) {
      return Cause{DiagnosisKind::unknown, "gives different results for the same inputs"};
    }
    const u64 alone = result(static_cast<size_t>(lane));
    if (result(lanes + with_no_junk) != before) moved_by_junk |= only_lane(lane);
    if (alone != before) moved_by_others |= only_lane(lane);
    for (size_t other = 0; other < lanes; ++other) {
      if (result(other) != alone) leaks_into[static_cast<size_t>(lane)].set(other);
    }
  }
  if (moved_by_junk.any()) {
    return Cause{DiagnosisKind::cross_lane, "lets bits of src that belong to no lane leak into " +
                                                lanes_phrase(moved_by_junk)};
  }
  if (moved_by_others.none()) return std::nullopt;
  const std::string list = leak_list(leaks_into);
  return Cause{
      DiagnosisKind::cross_lane,
      "leaks " +
          (list.empty() ? "several lanes together into " + lanes_phrase(moved_by_others) : list)};
}

}  // namespace convcheck
