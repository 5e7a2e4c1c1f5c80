#include "run/diagnose_row.hpp"

#include <cstring>

#include "harness/examine.hpp"
#include "judge/known_failures.hpp"

namespace convcheck {
namespace {

Purpose purpose_of(const RunOptions& options) {
  return options.identify ? Purpose::identification : Purpose::diagnosis;
}

// Converts the sweep's inputs again, a chunk at a time, and has the examiner count on the device.
class SweepCensus {
 public:
  SweepCensus(const Contract& contract, const Rule* rule, Module& examiner)
      : examiner_(examiner),
        task_{.declared = forecaster_for(declared_variant(contract)),
              .marks = landmarks_of(contract),
              .has_rule = rule != nullptr} {
    task_.declared.variant.contract.domain = contract.domain;
    const Rule& tested = rule != nullptr ? *rule : declared_rule(contract);
    for (int i = 0; i < most_variants; ++i) task_.variants[i] = forecaster_for(tested.variants[i]);
    std::ranges::copy(tested.lanes, task_.lanes);
  }

  std::optional<Census> take(LoadedSubject& subject, u32 most_spans) {
    const u32 spans = span_count(task_.declared.variant.contract);
    std::vector<u32> in(sizeof task_ / sizeof(u32));
    std::vector<Census> slots(census_slots);
    Census sum;
    for (u32 done = 0; done < spans; done += task_.spans) {
      task_.spans = std::min(most_spans, spans - done);
      // Right results matter only to a rule under test, and the sweep is far faster.
      if (!task_.has_rule && !subject.may_be_wrong_in(done, task_.spans)) continue;
      const SpanResults results = subject.emit(done, task_.spans);
      if (results.spans == 0) return std::nullopt;
      task_.spans = results.spans;
      task_.call_bits = static_cast<u32>(results.call_bits);
      std::memcpy(in.data(), &task_, sizeof task_);
      std::vector<u32> out(census_slots * sizeof(Census) / sizeof(u32));
      examiner_.launch({.entry = "convcheck_examine",
                        .count = results.spans * parts_of_a_span,
                        .in = in,
                        .out = out,
                        .is_sweep = true,
                        .arrays = results.arrays});
      std::memcpy(static_cast<void*>(slots.data()), out.data(), out.size() * sizeof(u32));
      for (const Census& slot : slots) merge_into(sum, slot);
    }
    return sum;
  }

 private:
  Forecaster forecaster_for(const Variant& variant) {
    const std::vector<Expected<u64>> answers = all_predictions(variant);
    if (answers.empty()) return {variant};
    const auto bytes = std::as_bytes(std::span(answers));
    DeviceBuffer& table = *tables_.emplace_back(examiner_.allocate(bytes.size()));
    table.upload(0, bytes);
    return {variant, table.address<const Expected<u64>>()};
  }

  Module& examiner_;
  std::vector<std::unique_ptr<DeviceBuffer>> tables_;
  Examination task_;
};

// A known failure's sweep is examined only on request, since a catalogue holds dozens of them.
bool examines_sweep(const Job& job, Row row, const RunOptions& options, const DeviceEntry& device) {
  mark_known_failures(*job.subject_case, device, job.level, options.asked.load, row);
  const Contract& contract = job.subject_case->contract;
  const bool has_answers = sweep_kind(contract) == SweepKind::whole_register;
  return is_swept(job) && takes_source_alone(contract) &&
         (has_answers || !adjusts(contract.adjustment)) &&
         (!row.known || !options.asked.filters.empty());
}

}  // namespace

bool wants_diagnosis(const Job& job, const Row& row, const RunOptions& options) {
  return !job.is_self_test && needs_diagnosis(row, purpose_of(options));
}

void diagnose_row(const Job& job, LoadedSubject& subject, const RunOptions& options,
                  const DeviceEntry& device, const std::function<Module&()>& examiner, Row& row) {
  // A GPU needs many spans to be busy, and a CPU few enough to stay in its caches.
  const u32 most_spans = device.kind == DeviceKind::cuda ? 1U << 16 : 1U << 11;
  const bool examines = examines_sweep(job, row, options, device);
  const auto sweep_census = [&](const Rule* rule) -> std::optional<Census> {
    if (!examines) return std::nullopt;
    try {
      return SweepCensus(job.subject_case->contract, rule, examiner()).take(subject, most_spans);
    } catch (const DeviceError&) {
      return std::nullopt;  // Short of memory, say. The text then claims the directed inputs alone.
    }
  };
  diagnose(*job.subject_case, job.level, purpose_of(options),
           {[&](const Calls& calls) { return subject.results(calls); },
            [&](const Calls& calls) { return subject.check(calls); },
            [&](size_t count) { return subject.constant_results(count); },
            [&](const Calls& calls) { return subject.tail_results(calls); }, sweep_census},
           row);
}

}  // namespace convcheck
