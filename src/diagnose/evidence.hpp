// Calls that a subject has run, with its results, and how they compare with a rule.
#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <vector>

#include "harness/error_histogram.hpp"
#include "harness/rule.hpp"
#include "inputs/calls.hpp"

namespace convcheck {

using LaneSet = std::bitset<max_lanes>;

// Runs calls on the subject, and gives each one's `dst` words.
using CallRunner = std::function<std::vector<u32>(const Calls&)>;

// All that one lane's result may depend on.
struct LaneInput {
  u64 code = 0;
  int lane = 0;
  u32 random = 0;
  Operands operands;
};

LaneInput lane_input_of(const Contract& contract, const u32* operands, int lane);

class Evidence {
 public:
  Evidence(Calls calls, std::vector<u32> results)
      : calls_(std::move(calls)), results_(std::move(results)) {}
  Evidence(const Calls& calls, const CallRunner& run) : Evidence(calls, run(calls)) {}

  void add(const Evidence& more);

  const Contract& contract() const { return calls_.contract(); }
  const Calls& calls() const { return calls_; }
  size_t size() const { return calls_.size(); }

  u64 input(size_t call, int lane) const;
  LaneInput lane_input(size_t call, int lane) const;
  u64 output(size_t call, int lane) const;
  const u32* dst(size_t call) const {
    return &results_[call * static_cast<size_t>(contract().dst_words)];
  }
  bool is_wrong(size_t call, int lane) const;

 private:
  Calls calls_;
  std::vector<u32> results_;
};

// Adds a copy of the call at `operands`. Lanes that are not kept get `filler`, or else
// plain_value(): zero, or the domain's least value if zero is outside it.
void add_reduced_call(Calls& calls, const u32* operands, LaneSet kept,
                      std::optional<u64> filler = {});
u64 plain_value(const Contract& contract);

ClassBounds class_bounds_of(const Contract& contract);

// What the case itself demands, as a variant and as a rule. Neither has a domain.
Variant declared_variant(const Contract& contract);
Rule declared_rule(const Contract& contract);

// predict(), out of line.
Expected<u64> prediction(const Variant& variant, const LaneInput& lane_input);

// The prediction for each source code; none if there are too many, or more than the code matters.
std::vector<Expected<u64>> all_predictions(const Variant& variant);

// Whether a negative result in a lower lane has set this one to all ones, by the rule.
bool is_covered(const Rule& rule, const Evidence& evidence, size_t call, int lane);

struct Unexplained {
  std::array<std::vector<u32>, max_lanes> calls;  // For each lane.
  LaneSet lanes;
  u64 count = 0;
  WitnessKey simplest = 0;
};

// The results that the rule does not give.
Unexplained unexplained_by(const Rule& rule, const Evidence& evidence);

// The wrong results among the first `calls` calls.
ErrorHistogram histogram_of(const Evidence& evidence, size_t calls);
u64 wrong_results(const ErrorHistogram& histogram);
void merge_into(ErrorHistogram& sum, const ErrorHistogram& part);

}  // namespace convcheck
