#include "diagnose/breakdown.hpp"

#include <algorithm>

#include "diagnose/lanes.hpp"
#include "judge/judge.hpp"

namespace convcheck {
namespace {

constexpr auto class_words =
    std::to_array<std::string_view>({"ordinary", "tie", "near_tie", "subnormal", "underflow",
                                     "overflow", "infinity", "nan", "zero"});
static_assert(class_words.size() == input_classes);

// Empty if the lane's result is right this time.
Finding reduced_witness(const Calls& call, int lane, const CallRunner& run) {
  const Contract& contract = call.contract();
  const auto with_lanes = [&](LaneSet kept) {
    Calls reduced(contract);
    add_reduced_call(reduced, call.operands(0), kept);
    return Evidence(reduced, run);
  };
  LaneSet kept = only_lane(lane);
  if (!with_lanes(kept).is_wrong(0, lane)) {
    kept.set();
    for (int other = 0; other < contract.lane_count; ++other) {
      const LaneSet fewer = kept ^ only_lane(other);
      if (other != lane && with_lanes(fewer).is_wrong(0, lane)) kept = fewer;
    }
  }
  const Evidence witness = with_lanes(kept);
  Judgement judgement;
  judge_result(witness.calls(), 0, witness.dst(0), judgement);
  return judgement.findings.empty() ? Finding{} : judgement.findings.front();
}

}  // namespace

Breakdown breakdown_of(const ErrorHistogram& histogram, const Contract& contract,
                       const CallRunner& run,
                       const std::function<WitnessKey(Calls&, int input_class)>& add_witness_call) {
  Breakdown breakdown{.worst_ulps = histogram.worst_ulps};
  for (int kind = 0; kind < input_classes; ++kind) {
    if (histogram.by_class[kind] == 0) continue;
    Calls call(contract);
    const int lane = lane_of(add_witness_call(call, kind));
    breakdown.classes.push_back({std::string(class_words.at(static_cast<size_t>(kind))),
                                 histogram.by_class[kind], reduced_witness(call, lane, run)});
  }
  breakdown.lanes.assign(histogram.by_lane, histogram.by_lane + contract.lane_count);
  const auto is_used = [](u64 count) { return count != 0; };
  const u64* first = std::ranges::find_if(histogram.by_binade, is_used);
  const u64* end =
      std::find_if(std::rbegin(histogram.by_binade), std::rend(histogram.by_binade), is_used)
          .base();
  if (first < end) {
    breakdown.lowest_exponent = static_cast<int>(first - histogram.by_binade) + lowest_binade;
    breakdown.exponents.assign(first, end);
  }
  return breakdown;
}

}  // namespace convcheck
