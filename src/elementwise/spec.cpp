#include "elementwise/spec.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "elementwise/sweep.hpp"
#include "elementwise/sweep_errors.hpp"
#include "harness/spans.hpp"
#include "inputs/classes.hpp"
#include "inputs/constants.hpp"
#include "judge/statistics.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

// A scale of 1 and a zero point of 0 would not expose code that ignores them.
bool is_neutral(Operands operands) {
  return operands.scale == Operands{}.scale && operands.zero_point == Operands{}.zero_point;
}

// Those of the calls that came out right, shuffled, and under one setting of the operands.
Calls sound_calls(const Calls& calls, const Judgement& verdict) {
  auto groups = calls.by_operands();
  if (groups.size() > 1) groups.erase({Operands{}.scale, Operands{}.zero_point});
  std::vector<size_t> sound = std::ranges::max_element(groups, {}, [](const auto& group) {
                                return group.second.size();
                              })->second;
  const std::vector<bool> faulty =
      faulty_calls(verdict, calls.size(), {FindingKind::value, FindingKind::clobber});
  std::erase_if(sound, [&](size_t call) { return faulty[call]; });
  for (size_t i = 1; i < sound.size(); ++i) std::swap(sound[i], sound[mix(i) % (i + 1)]);
  return calls.picked(sound);
}

class ElementwiseSpec : public Spec {
 public:
  using Spec::Spec;

  DirectedCalls directed(InputLevel level) const override { return directed_calls(case_, level); }

  Calls constants() const override { return constant_calls(case_); }

  SurroundingCalls surroundings(const Calls& /*directed*/) const override {
    u32 index = setting_count(contract()) - 1;
    while (index != 0 && is_neutral(setting(contract(), index))) --index;
    const std::vector<u64> specials = special_values(contract());
    std::vector<u64> values = class_representatives(contract(), index);
    if (values.empty()) values = specials;

    Calls base(contract());
    base.set_operands(setting(contract(), index));
    base.add(std::vector<u64>(contract().lane_count), 1);
    SurroundingCalls calls(contract());
    calls.add(base.operands(0), values, specials);
    if (contract().junk_between_lanes) {
      // A word of `src` can be all zeros only if the junk between its lanes is zero too.
      std::vector<u32> clean(base.words(0, 1).begin(), base.words(0, 1).end());
      std::fill_n(clean.begin(), contract().src_words, 0);
      calls.add(clean.data(), values, specials);
    }
    return calls;
  }

  ArrayPlan array_plan() const override { return {.least_calls = 1 << 10, .most_calls = 1 << 18}; }

  ShapeInputs shape_inputs(const RightCalls& right, Executor& subject) const override {
    Calls pool = sound_calls(right.directed, right.verdict);
    const size_t size = pool.size();
    const Calls specials = constants();
    return {std::move(pool),
            [size](size_t shapes, size_t calls) { return (calls + shapes) % size; },
            std::clamp<u64>(size, 1 << 12, array_plan().most_calls) * contract().lane_count,
            sound_calls(specials, subject.check(specials))};
  }

  std::string_view sweep_name() const override {
    constexpr std::array names{"", "each_lane", "whole_register", "directed"};
    return names.at(static_cast<size_t>(sweep_kind(contract())));
  }

  std::unique_ptr<Sweep> make_sweep(const LoadedEntries& entries) const override {
    return elementwise_sweep(case_, entries);
  }

  bool is_always_sampled() const override {
    return contract().random != RandomLayout::none || contract().scales.open ||
           contract().zero_points.open;
  }

  void judge(const Calls& calls, size_t first, std::span<const u32> records,
             Judgement& judgement) const override {
    convcheck::judge(calls, first, records, judgement);
  }

  std::vector<Sample> samples(const Calls& calls, std::span<const u32> results) const override {
    constexpr size_t most = 4;
    std::vector<Sample> kept;
    for (size_t call = 0; call < calls.size(); ++call) {
      for (int lane = 0; lane < contract().lane_count && kept.size() < most; ++lane) {
        const Expected<u64> expected = expected_lane(contract(), calls.operands(call), lane);
        if (is_determined(contract(), expected) || expected.code != expected.other) continue;
        const u32* dst = &results[call * static_cast<size_t>(contract().dst_words)];
        kept.push_back(
            {pattern_text(contract().conversion.from,
                          source_lane(contract(), calls.operands(call), lane)),
             pattern_text(target(contract().conversion), result_lane(contract(), dst, lane))});
      }
    }
    return kept;
  }

  std::optional<std::vector<Finding>> judge_statistics(Executor& subject) const override {
    if (contract().random != RandomLayout::opaque) return std::nullopt;
    return convcheck::judge_statistics(
        contract(), [&](const Calls& calls) { return subject.results_in_one_array(calls); },
        takes_arrays(case_.subject) ? 1 << 21 : 1 << 17);
  }

  void diagnose(Executor& subject, const DiagnosisRequest& request, Row& row) const override {
    const Purpose purpose = request.identifies ? Purpose::identification : Purpose::diagnosis;
    if (!needs_diagnosis(row, purpose)) return;
    convcheck::diagnose(
        case_, request.level, purpose,
        {[&](const Calls& calls) { return subject.results(calls); },
         [&](const Calls& calls) { return subject.check(calls); },
         [&](size_t count) { return subject.constant_results(count); },
         [&](const Calls& calls) { return subject.tail_results(calls); },
         [&](const Rule* rule) { return count_sweep_errors(contract(), rule, subject, request); }},
        row);
  }
};

}  // namespace

std::unique_ptr<Spec> elementwise_spec(const Case& subject_case) {
  return std::make_unique<ElementwiseSpec>(subject_case);
}

}  // namespace convcheck
