#include "arrays/periodic.hpp"

#include <algorithm>
#include <vector>

#include "arrays/block_scales.hpp"
#include "harness/block_judge.hpp"

namespace convcheck {
namespace {

// In calls. Each has an odd factor, so that an index that wraps shows.
u64 period_of(const ArrayHarness& harness, const Shape& shape, LongArray kind) {
  const Case& subject_case = harness.subject_case();
  const auto lanes = static_cast<u64>(subject_case.contract.lane_count);
  if (block_rule(subject_case) != nullptr && block_rule(subject_case)->layout == ScaleLayout::tiled)
    return shape.cols / lanes * 3 * blocks::tile_rows;
  if (kind == LongArray::asked && block_rule(subject_case) == nullptr) return u64{8} * 131071;
  return 128 * (1021 / lanes | 1);
}

struct PeriodicArray {
  const PlacedArray* array = nullptr;
  size_t period_bytes = 0;
  bool is_input = false;
};

std::vector<PeriodicArray> periodic_arrays(const Case& subject_case, const Arrays& arrays,
                                           u64 period) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  std::vector<PeriodicArray> all{{&arrays.src, period / 8 * rules.src_bits, true},
                                 {&arrays.dst, period / 8 * rules.dst_bits}};
  if (arrays.rbits)
    all.push_back(
        {&*arrays.rbits, period * sizeof(u32) * subject_case.contract.random_words, true});
  if (arrays.src_after) all.push_back({&*arrays.src_after, all.front().period_bytes});
  if (const BlockRule* rule = block_rule(subject_case)) {
    all.push_back({&arrays.block_scales.value(), ScaleMap(*rule, arrays.shape).bytes_for(period),
                   !rule->quantises});
  }
  return all;
}

// In order: the first, the last, and those that differ from the first.
std::vector<u64> periods_to_judge(const ArrayHarness& harness, const Arrays& arrays, u64 period,
                                  LongArray kind) {
  std::vector<bool> differs((harness.calls_in(arrays.shape) + period - 1) / period);
  differs.front() = differs.back() = true;
  for (const auto& [array, bytes, is_input] :
       periodic_arrays(harness.subject_case(), arrays, period)) {
    const std::vector<bool> own =
        harness.device().differing_periods(array->buffer(), array->start(), bytes, array->size());
    for (size_t at = 0; at < own.size(); ++at) differs[at] = differs[at] || own[at];
  }
  std::vector<u64> all;
  for (size_t at = 0; at < differs.size(); ++at) {
    if (differs[at]) all.push_back(at);
  }
  constexpr size_t at_each_end = 4;
  if (kind == LongArray::unasked && all.size() > 2 * at_each_end)
    all.erase(all.begin() + at_each_end, all.end() - at_each_end);
  return all;
}

}  // namespace

void check_periodic(const ArrayHarness& harness, const Shape& shape, const Calls& calls,
                    LongArray kind, Judgement& judgement) {
  const u64 total = harness.calls_in(shape);
  const u64 period = period_of(harness, shape, kind);
  const Calls whole = calls.cycled(std::min(period, total));
  Arrays arrays = harness.place(shape, read_operands(calls.contract(), calls.operands(0)));
  harness.write_calls(arrays, 0, whole);
  for (const auto& [array, bytes, is_input] :
       periodic_arrays(harness.subject_case(), arrays, period)) {
    if (is_input) array->repeat(bytes);
  }

  ArrayOutcome outcome;
  harness.run(arrays, 0, outcome);
  const u64 faults_before =
      judgement.failures[FindingKind::value] + judgement.failures[FindingKind::clobber];
  for (const u64 number : periods_to_judge(harness, arrays, period, kind)) {
    const Calls there = whole.cycled(std::min(period, total - number * period));
    harness.read_records(arrays, number * period, there, 0, outcome.records);
    harness.judge(shape, number * period, there, there.size(), outcome, judgement);
    if (judgement.failures[FindingKind::value] + judgement.failures[FindingKind::clobber] !=
            faults_before ||
        outcome.stray_runs != 0)
      break;
  }
}

}  // namespace convcheck
