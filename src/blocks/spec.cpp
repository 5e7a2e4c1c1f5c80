#include "blocks/spec.hpp"

#include <algorithm>

#include "blocks/breakdown.hpp"
#include "blocks/diagnosis.hpp"
#include "blocks/directed.hpp"
#include "blocks/surroundings.hpp"
#include "blocks/sweep.hpp"
#include "blocks/verdicts.hpp"

namespace convcheck::blocks {
namespace {

class BlockSpec : public Spec {
 public:
  explicit BlockSpec(const Case& subject_case)
      : Spec(subject_case), rule_(std::get<BlockRule>(subject_case.rule)) {}

  DirectedCalls directed(InputLevel level) const override { return directed_blocks(case_, level); }

  Calls constants() const override { return constant_blocks(case_); }
  bool digests_constants() const override { return false; }

  SurroundingCalls surroundings(const Calls& directed) const override {
    return surrounding_blocks(case_, directed);
  }

  // A quantiser's scale must stay as it is, so the largest magnitudes remain too, among zeros.
  void add_lone_lane(Calls& calls, const u32* call, int lane,
                     const u32* right_call) const override {
    if (!rule_.quantises) return Spec::add_lone_lane(calls, call, lane, right_call);
    calls.add_copy(call);
    const u32 amax = amax_of(rule_, call);
    bool has_amax = false;
    for (int other = 0; other < rule_.format.size; ++other) {
      const bool is_amax = raise_amax(rule_, 0, lane_of(source(rule_), call, other)) == amax;
      if (other != lane && (has_amax || !is_amax)) calls.set_last_lane(other, 0);
      has_amax = has_amax || is_amax;
    }
  }

  ArrayPlan array_plan() const override {
    return {.most_calls = 1 << 15, .counts_each_run = true, .counts_shapes = true};
  }

  ShapeInputs shape_inputs(const RightCalls& right, Executor& /*subject*/) const override {
    const u32* last = right.directed.operands(right.directed.size() - 1);
    Calls pool = right_calls(right.directed, right.verdict).with_operands_of(last);
    const size_t size = pool.size();
    return {std::move(pool), [size](size_t, size_t calls) { return mix(calls + 1) % size; },
            1 << 16, Calls(contract())};
  }

  std::vector<Entry> sweep_entries() const override { return {Entry::audit}; }

  std::string_view sweep_name() const override { return "blocks"; }

  std::unique_ptr<Sweep> make_sweep(const LoadedEntries& entries) const override {
    return block_sweep(case_, entries);
  }

  bool is_always_sampled() const override { return false; }

  void judge(const Calls& calls, size_t first, std::span<const u32> records,
             Judgement& judgement) const override {
    judge_blocks(rule_, calls, first, records, judgement);
  }

  void diagnose(Executor& subject, const DiagnosisRequest& request, Row& row) const override {
    if (row.findings.empty()) return;
    const DirectedCalls blocks = row.failures[FindingKind::value] == 0
                                     ? DirectedCalls{Calls(contract())}
                                     : directed(request.level);
    std::vector<u32> results;
    blocks.for_each_batch([&](const Calls& batch, size_t) {
      std::ranges::copy(subject.results(batch), std::back_inserter(results));
    });
    std::vector<BlockResult> judged;
    for (size_t call = 0; call < blocks.calls.size(); ++call) {
      const u32* operands = blocks.calls.operands(call);
      const u32* dst = &results[call * static_cast<size_t>(dst_size(rule_))];
      judged.push_back({operands, dst, judge_block(rule_, operands, dst)});
    }
    row.diagnosis = diagnose_blocks(rule_, judged, row.findings, request.identifies);
    row.breakdown = breakdown_of_blocks(rule_, contract(), judged);
  }

 private:
  const BlockRule& rule_;
};

}  // namespace

std::unique_ptr<Spec> block_spec(const Case& subject_case) {
  return std::make_unique<BlockSpec>(subject_case);
}

}  // namespace convcheck::blocks
