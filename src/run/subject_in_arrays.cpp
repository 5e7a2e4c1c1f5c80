#include "run/subject_in_arrays.hpp"

#include <bit>
#include <chrono>

#include "arrays/trials.hpp"
#include "harness/span_arrays.hpp"
#include "run/sweep_entry.hpp"

namespace convcheck {
namespace {

// A GPU needs this much to keep its memory busy; a core, little enough to stay in its caches.
constexpr u64 gpu_chunk_bytes = 1ULL << 32;
constexpr u64 core_chunk_bytes = 1 << 22;
// Any index then fits an int, which is all that a case without "large" promises.
constexpr u64 most_chunk_elements = 1 << 30;
// The rest is for the other arrays, the subject's own temporaries, and other workers.
constexpr u64 parts_of_free_memory = 24;

u32 spans_in_a_chunk(const Case& subject_case, const Module& device, bool on_gpu, int cores) {
  const ArrayRules& rules = subject_case.subject.array.rules;
  const u64 bytes = std::min<u64>(on_gpu ? gpu_chunk_bytes : core_chunk_bytes * cores,
                                  device.free_bytes() / parts_of_free_memory);
  const u64 span_bytes =
      u64{span_length} / 8 *
      std::max({rules.src_bits, rules.dst_bits, 32 * subject_case.contract.random_words});
  const u64 spans =
      std::min({bytes / span_bytes, u64{spans_of_a_setting(subject_case.contract)},
                most_chunk_elements / span_length / subject_case.contract.lane_count});
  return static_cast<u32>(std::bit_floor(std::max<u64>(spans, 1)));
}

SpanArrays span_arrays(u32 first_span, const Arrays& arrays) {
  return {first_span, arrays.dst.address(), arrays.src.address(),
          arrays.rbits ? arrays.rbits->address() : nullptr,
          arrays.src_after.value_or(arrays.src).address()};
}

}  // namespace

SubjectInArrays::SubjectInArrays(const Case& subject_case, Module& checker, size_t number,
                                 std::unique_ptr<ArrayRunner> runner, bool on_gpu, int cores)
    : case_(subject_case),
      checker_(checker),
      number_(number),
      runner_(std::move(runner)),
      bench_(subject_case, checker, *runner_),
      on_gpu_(on_gpu),
      chunk_spans_(spans_in_a_chunk(subject_case, checker, on_gpu, cores)) {}

Judgement SubjectInArrays::check(const Calls& calls) {
  return check_in_arrays(case_, bench_, calls);
}

Judgement SubjectInArrays::check_shapes(const Calls& calls) {
  return convcheck::check_shapes(case_, bench_, calls);
}

std::vector<u32> SubjectInArrays::results(const Calls& calls) {
  return results_in_arrays(case_, bench_, calls);
}

std::optional<std::vector<u32>> SubjectInArrays::tail_results(const Calls& calls) {
  return results_in_tails(case_, bench_, calls);
}

void SubjectInArrays::audit(const Calls& calls, const ChunkReader& read) {
  CompiledSubject(checker_, number_, case_.contract).audit(calls, read);
}

Arrays SubjectInArrays::filled_chunk(u32 first_span, u32 spans) {
  const Contract& contract = case_.contract;
  const u64 call_count = u64{spans} * span_length;
  Arrays arrays = bench_.place(plain_shape(case_, call_count * contract.lane_count),
                               setting(contract, setting_of_span(contract, first_span)));
  arrays.may_be_split = true;
  checker_.launch({.entry = entry_name(Entry::fill, number_),
                   .count = spans,
                   .is_sweep = true,
                   .arrays = span_arrays(first_span, arrays)});
  Calls padding(contract);
  while (call_count + padding.size() < bench_.calls_in(arrays.shape))
    add_sweep_call(padding, u64{first_span} << span_bits);
  bench_.write_calls(arrays, call_count, padding);
  return arrays;
}

Tally SubjectInArrays::sweep() {
  const auto start = std::chrono::steady_clock::now();
  const SweepEntry entry(checker_, number_, case_.contract);
  Tally tally;
  for (u32 first = 0; first < span_count(case_.contract); first += chunk_spans_) {
    Arrays arrays = filled_chunk(first, chunk_spans_);
    if (!bench_.run(arrays, static_cast<int>(first / chunk_spans_)).empty()) {
      // No one call is to blame, so the chunk's first stands for it.
      const u64 index = u64{first} << span_bits;
      if (tally.overruns.count++ == 0) tally.overruns.inverted_first = ~index;
      tally.overruns.after_last = index + 1;
    }
    entry.add_spans(chunk_spans_, span_arrays(first, arrays), tally);
  }
  sweep_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return tally;
}

// The whole chunk runs again, because a fault may depend on the call's place in it.
Judgement SubjectInArrays::check_sweep_call(const Calls& call, u64 index) {
  const auto span = static_cast<u32>(index >> span_bits);
  const u32 first = span / chunk_spans_ * chunk_spans_;
  const u64 place = call_place(on_gpu_, chunk_spans_, span - first, index % span_length);
  Aftereffects effects;
  Shape shape;
  for (int run = 0; run < bench_.run_count(); ++run) {
    Arrays arrays = filled_chunk(first, chunk_spans_);
    shape = arrays.shape;
    effects.note_stray_write(bench_.run(arrays, run));
    bench_.read_records(arrays, place, call, run, effects.records);
  }
  Judgement judgement;
  judge_in_place(case_, shape, place, call, 1, effects, judgement);
  return judgement;
}

SpanResults SubjectInArrays::emit(u32 first_span, u32 most_spans) {
  const u32 spans = std::min(most_spans, chunk_spans_ - first_span % chunk_spans_);
  Arrays arrays = filled_chunk(first_span, spans);
  bench_.run(arrays, static_cast<int>(first_span / chunk_spans_));
  return {span_arrays(first_span, arrays), spans, case_.subject.array.rules.dst_bits};
}

}  // namespace convcheck
