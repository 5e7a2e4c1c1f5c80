#include "elementwise/sweep_errors.hpp"

#include <cstring>

#include "harness/count_errors.hpp"

namespace convcheck {
namespace {

// Converts the sweep's inputs again, a chunk at a time, and counts the errors on the device.
class SweepErrorCount {
 public:
  SweepErrorCount(const Contract& contract, const Rule* rule, Module& error_counter)
      : error_counter_(error_counter),
        task_{.declared = predictions_of(declared_variant(contract)),
              .bounds = class_bounds_of(contract),
              .has_rule = rule != nullptr} {
    task_.declared.variant.contract.domain = contract.domain;
    const Rule& tested = rule != nullptr ? *rule : declared_rule(contract);
    for (int i = 0; i < most_variants; ++i) task_.variants[i] = predictions_of(tested.variants[i]);
    std::ranges::copy(tested.lanes, task_.lanes);
  }

  // Nothing if it would take too long.
  std::optional<ErrorHistogram> take(Executor& subject, Sweep& sweep) {
    // A bound on the memory that an inlined subject's results take.
    constexpr u64 most_words = 60 << 20;
    const Contract& contract = task_.declared.variant.contract;
    const DeviceTraits traits = error_counter_.traits();
    const u64 step = std::min({u64{traits.counted_spans} * span_length,
                               std::bit_floor(most_words / static_cast<u64>(contract.dst_words)),
                               subject.sweep_step(sweep), sweep.parts().front().size()});
    const u64 steps = sweep.parts().back().end / step;
    task_.parts_of_a_span = traits.interleaves_spans ? 4 : 1;
    std::vector<u32> in(sizeof task_ / sizeof(u32));
    std::vector<ErrorHistogram> slots(histogram_slots);
    ErrorHistogram sum;
    for (u64 done = 0; done < steps; ++done) {
      // Steps from all over the sweep come first, so that its cost soon shows.
      const u64 number = done * (steps * 618 / 1000 | 1) % steps;
      if (sum.work / larger(done, steps / 32 + 1) > traits.most_counted_work / steps)
        return std::nullopt;
      const SweepRange range{number * step, (number + 1) * step};
      // Right results matter only to a rule under test, and the sweep is far faster.
      if (!task_.has_rule && !subject.may_be_wrong_in(sweep, range)) continue;
      const SweepResults results = subject.convert(sweep, range);
      task_.spans = static_cast<u32>(step / span_length);
      task_.call_bits = static_cast<u32>(results.call_bits);
      std::memcpy(in.data(), &task_, sizeof task_);
      std::vector<u32> out(histogram_slots * sizeof(ErrorHistogram) / sizeof(u32));
      error_counter_.launch(
          {.entry = "convcheck_count_errors",
           .count = task_.spans * task_.parts_of_a_span,
           .in = in,
           .out = out,
           .is_sweep = true,
           .arrays = {static_cast<u32>(range.first / span_length), results.words}});
      std::memcpy(static_cast<void*>(slots.data()), out.data(), out.size() * sizeof(u32));
      for (const ErrorHistogram& slot : slots) merge_into(sum, slot);
    }
    return sum;
  }

 private:
  Predictions predictions_of(const Variant& variant) {
    const std::vector<Expected<u64>> answers = all_predictions(variant);
    if (answers.empty()) return {variant};
    const auto bytes = std::as_bytes(std::span(answers));
    DeviceBuffer& table = *tables_.emplace_back(error_counter_.allocate(bytes.size()));
    table.upload(0, bytes);
    return {variant, table.address<const Expected<u64>>()};
  }

  Module& error_counter_;
  std::vector<std::unique_ptr<DeviceBuffer>> tables_;
  ErrorCountTask task_;
};

}  // namespace

std::optional<ErrorHistogram> count_sweep_errors(const Contract& contract, const Rule* rule,
                                                 Executor& subject,
                                                 const DiagnosisRequest& request) try {
  const bool has_answers = sweep_kind(contract) == SweepKind::whole_register;
  if (request.sweep == nullptr || !takes_source_alone(contract) ||
      (adjusts(contract.adjustment) && !has_answers)) {
    return std::nullopt;
  }
  return SweepErrorCount(contract, rule, request.error_counter()).take(subject, *request.sweep);
} catch (const DeviceError&) {
  return std::nullopt;  // Short of memory, say. The text then claims the directed inputs alone.
}

}  // namespace convcheck
