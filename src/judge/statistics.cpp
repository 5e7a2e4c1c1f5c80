#include "judge/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "judge/bit_sequence.hpp"
#include "judge/judge.hpp"
#include "judge/probes.hpp"

namespace convcheck {
namespace {

// A subject with only 8 random bits may be off by this much.
constexpr double rate_resolution = 1.0 / 256;

// A result's surprise is the negated logarithm of its chance under a sound subject. This is the
// least surprise that fails a row. Each of the four families of tests gets a quarter of the false
// alarm rate, and divides it among its `tests`.
double surprise_limit(size_t tests) {
  constexpr double false_alarm_rate = 1e-9;
  return std::log(4 * 2 * static_cast<double>(tests) / false_alarm_rate);
}

// By Chernoff's bound, which also holds for a sum of independent trials of unequal chances.
double surprise(size_t hits, size_t trials, double due, double resolution) {
  const double rate = static_cast<double>(hits) / static_cast<double>(trials);
  const double chance = std::clamp(rate, due - resolution, due + resolution);
  const auto term = [](double seen, double expected) {
    return seen == 0 ? 0 : seen * std::log(seen / expected);
  };
  return static_cast<double>(trials) * (term(rate, chance) + term(1 - rate, 1 - chance));
}

// Every call has random words of its own.
void add_repeated_calls(Calls& calls, const std::vector<u64>& codes, size_t count) {
  for (size_t i = 0; i < count; ++i) calls.add(codes, mix(calls.size() + 1) >> 8);
}

Calls repeated_calls(const Contract& contract, const std::vector<u64>& codes, size_t count) {
  Calls calls(contract);
  add_repeated_calls(calls, codes, count);
  return calls;
}

Finding statistics_finding(const Calls& calls, std::vector<int> lanes, std::string message,
                           size_t call = 0) {
  Finding finding = finding_for(FindingKind::statistics, calls.contract(), calls.operands(call));
  finding.rbits.clear();
  finding.lanes = std::move(lanes);
  finding.message = std::move(message);
  return finding;
}

// Some probes, each `repeats` times in every lane, and which way each result was rounded. They are
// in one array, since a subject's own generator may start anew with each.
class Experiment {
 public:
  Experiment(const Contract& contract, std::span<const Probe> probes, size_t repeats,
             const Converter& run_subject)
      : probes_(probes), repeats_(repeats), calls_(contract) {
    const auto lanes = static_cast<size_t>(contract.lane_count);
    for (const Probe& probe : probes)
      add_repeated_calls(calls_, std::vector(lanes, probe.code), repeats);
    const std::vector<u32> results = run_subject(calls_);
    outward_.assign(lanes, BitSequence(calls_.size()));
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      const u32* dst = results.data();
      for (size_t call = 0; const Probe& probe : probes) {
        for (size_t i = 0; i < repeats; ++i, ++call, dst += contract.dst_words) {
          const u64 got = result_lane(contract, dst, lane);
          const bool stays = got == probe.inner ||
                             (is_free_zero(contract, got) && is_free_zero(contract, probe.inner));
          outward_[lane].set(call, !stays);
        }
      }
    }
  }

  // Of these probes taken together.
  std::optional<Finding> test_rate(size_t first, size_t count, double limit) const {
    double due = 0;
    for (const Probe& probe : probes_.subspan(first, count))
      due += probe.outward_chance / static_cast<double>(count);
    const size_t trials = count * repeats_;
    for (int lane = 0; lane < std::ssize(outward_); ++lane) {
      const size_t hits = outward_[lane].count(first * repeats_, trials);
      if (surprise(hits, trials, due, rate_resolution) <= limit) continue;
      return statistics_finding(
          calls_, {lane},
          fmt::format(
              "lane {} rounded away from zero in {:.1f}% of {} calls{}, where {:.1f}% is due", lane,
              percent(hits, trials), trials, count > 1 ? " with this input and others like it" : "",
              100 * due),
          first * repeats_);
    }
    return std::nullopt;
  }

  // These two are for an experiment of one probe.
  std::optional<Finding> test_pairs_of_lanes(double limit) const {
    const Contract& contract = calls_.contract();
    const double due = std::pow(probes_.front().outward_chance, 2);
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      for (int other = 0; other < lane; ++other) {
        if (contract.lanes[other].random_word == contract.lanes[lane].random_word) continue;
        const size_t both = outward_[lane].count_shared(outward_[other]);
        if (surprise(both, repeats_, due, 2 * rate_resolution) <= limit) continue;
        return statistics_finding(
            calls_, {other, lane},
            fmt::format("lanes {} and {} both rounded away from zero in {:.1f}% of {} calls, where "
                        "independent bits give {:.1f}%",
                        other, lane, percent(both, repeats_), repeats_, 100 * due));
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> test_repetition(double limit) const {
    constexpr size_t window = 1 << 13;
    const double chance = probes_.front().outward_chance;
    const double due = 2 * chance * (1 - chance);  // That two results differ.
    // By McDiarmid's bound: at most 2 * window results take part, and in two pairs each.
    const double tolerance = std::sqrt(2 * limit / window) + 2 * rate_resolution;
    for (int lane = 0; lane < std::ssize(outward_); ++lane) {
      const auto differing = [&](size_t distance, size_t pairs) {
        return percent(outward_[lane].count_changes(distance, pairs), pairs) / 100;
      };
      for (size_t distance = 1; distance + window < repeats_; ++distance) {
        // A short look first, which only saves time.
        if (std::abs(differing(distance, window / 32) - due) < tolerance) continue;
        if (std::abs(differing(distance, window) - due) <= tolerance) continue;
        return statistics_finding(
            calls_, {lane},
            fmt::format("the noise repeats: among {} equal inputs, elements {} apart rounded the "
                        "same way in {:.1f}% of pairs, where independent bits give {:.1f}%",
                        repeats_ * outward_.size(), distance * outward_.size(),
                        100 * (1 - differing(distance, window)), 100 * (1 - due)));
      }
    }
    return std::nullopt;
  }

 private:
  static double percent(size_t part, size_t whole) {
    return 100 * static_cast<double>(part) / static_cast<double>(whole);
  }

  std::span<const Probe> probes_;
  size_t repeats_;
  Calls calls_;
  std::vector<BitSequence> outward_;  // For each lane.
};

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

class StatisticsTest {
 public:
  StatisticsTest(const Contract& contract, const Converter& run_subject)
      : contract_(contract),
        lanes_(static_cast<size_t>(contract.lane_count)),
        run_subject_(run_subject),
        probes_(choose_probes(contract)) {}

  std::optional<Finding> test_spread() const {
    const double limit = surprise_limit(probes_.spread.size() * lanes_ * (lanes_ + 1) / 2);
    for (const Probe& probe : probes_.spread) {
      const Experiment experiment(contract_, {&probe, 1}, 1 << 14, run_subject_);
      if (auto finding = experiment.test_rate(0, 1, limit)) return finding;
      if (auto finding = experiment.test_pairs_of_lanes(limit)) return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> test_lanes_apart() const {
    if (probes_.spread.empty() || lanes_ == 1) return std::nullopt;
    for (const Probe& other : {probes_.spread.front(), probes_.spread.back()}) {
      if (auto finding = test_isolation(contract_, even_probe().code, other.code, run_subject_))
        return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> test_binades() const {
    constexpr size_t most_probes = 7;
    const double limit = surprise_limit(probes_.by_binade.size() * (most_probes + 1) * lanes_);
    for (const std::vector<Probe>& binade : probes_.by_binade) {
      // Far below the target's range there is only one chance, which is next to none.
      const bool is_far_below = binade.back().outward_chance < rate_resolution;
      const Experiment experiment(contract_, binade, is_far_below ? 1 << 8 : 1 << 10, run_subject_);
      for (size_t probe = 0; probe < binade.size(); ++probe) {
        if (auto finding = experiment.test_rate(probe, 1, limit)) return finding;
      }
      if (auto finding = experiment.test_rate(0, binade.size(), limit)) return finding;
    }
    return std::nullopt;
  }

  std::optional<Finding> test_extreme_chances() const {
    const double limit = surprise_limit(probes_.by_chance.size() * lanes_);
    for (const std::vector<Probe>& alike : probes_.by_chance) {
      const Experiment experiment(contract_, alike, (1 << 14) / alike.size() + 1, run_subject_);
      if (auto finding = experiment.test_rate(0, alike.size(), limit)) return finding;
    }
    return std::nullopt;
  }

  // The distance may follow from the array's length, or be a fixed one of any size.
  std::optional<Finding> test_repetition(size_t longest_array) const {
    if (probes_.spread.empty()) return std::nullopt;
    for (const size_t calls : {size_t{1} << 15, longest_array / lanes_}) {
      const Experiment experiment(contract_, {&even_probe(), 1}, calls, run_subject_);
      if (auto finding = experiment.test_repetition(surprise_limit(2 * calls * lanes_)))
        return finding;
    }
    return std::nullopt;
  }

 private:
  const Probe& even_probe() const {
    return *std::ranges::min_element(probes_.spread, {}, [](const Probe& probe) {
      return std::abs(probe.outward_chance - 0.5);
    });
  }

  const Contract& contract_;
  size_t lanes_;
  const Converter& run_subject_;
  Probes probes_;
};

}  // namespace

std::vector<Finding> judge_statistics(const Contract& contract, const Converter& run_subject,
                                      size_t longest_array) {
  const StatisticsTest test(contract, run_subject);
  std::optional<Finding> finding = test.test_spread();
  if (!finding) finding = test.test_lanes_apart();
  if (!finding) finding = test.test_extreme_chances();
  if (!finding) finding = test.test_binades();
  if (!finding) finding = test.test_repetition(longest_array);
  return finding ? std::vector{*finding} : std::vector<Finding>{};
}

}  // namespace convcheck
