#include "run/subject.hpp"

#include "harness/spans.hpp"

namespace convcheck {
namespace {

// Bounds the memory that a row takes, on the device too.
constexpr size_t chunk_words = 1 << 21;

}  // namespace

Judgement LoadedSubject::check_sweep_call(const Calls& call, u64 /*index*/) { return check(call); }

void CompiledSubject::in_chunks(Entry entry, SweepTask task, const Calls& calls,
                                size_t words_for_a_call, const ChunkReader& read) {
  static std::vector<u32> buffer(chunk_words);
  const size_t most =
      chunk_words / std::max(words_for_a_call, static_cast<size_t>(operand_words(contract_)));
  for (size_t first = 0; first < calls.size(); first += most) {
    const size_t count = std::min(most, calls.size() - first);
    const std::span out = std::span(buffer).first(count * words_for_a_call);
    module_.launch({.entry = entry_name(entry, number_),
                    .count = static_cast<u32>(count),
                    .in = calls.words(first, count),
                    .out = out,
                    .room_words = guarded_words(contract_.dst_words),
                    .task = task});
    read(first, out);
  }
}

Judgement CompiledSubject::check(const Calls& calls) {
  Judgement judgement;
  in_chunks(
      Entry::apply, {}, calls, runs_per_call * static_cast<size_t>(record_words(contract_)),
      [&](size_t first, std::span<const u32> records) { judge(calls, first, records, judgement); });
  return judgement;
}

std::vector<u32> CompiledSubject::results(const Calls& calls) {
  const size_t stride = runs_per_call * static_cast<size_t>(record_words(contract_));
  std::vector<u32> all;
  in_chunks(Entry::apply, {}, calls, stride, [&](size_t, std::span<const u32> records) {
    for (size_t at = 0; at < records.size(); at += stride) {
      all.insert(all.end(), &records[at], &records[at] + contract_.dst_words);
    }
  });
  return all;
}

std::optional<std::vector<u32>> CompiledSubject::constant_results(size_t call_count) {
  std::vector<u32> out(call_count * static_cast<size_t>(contract_.dst_words));
  module_.launch({.entry = entry_name(Entry::constants, number_), .count = 1, .out = out});
  return out;
}

void CompiledSubject::audit(const Calls& calls, const ChunkReader& read) {
  in_chunks(Entry::sweep, SweepTask::audit, calls, audit_words, read);
}

const SweepEntry& CompiledSubject::sweep_entry() {
  return sweep_entry_ ? *sweep_entry_ : sweep_entry_.emplace(module_, number_, contract_);
}

Tally CompiledSubject::sweep() {
  Tally sum;
  sweep_seconds_ = sweep_entry().add_spans(span_count(contract_), {}, sum);
  return sum;
}

bool CompiledSubject::may_be_wrong_in(u32 first_span, u32 spans) {
  Tally sum;
  sweep_entry().add_spans(spans, {first_span}, sum);
  return sum.mismatches.count != 0;
}

SpanResults CompiledSubject::emit(u32 first_span, u32 most_spans) {
  constexpr size_t most_bytes = 240 << 20;
  const size_t span_bytes = span_length * static_cast<size_t>(contract_.dst_words) * sizeof(u32);
  const auto spans = static_cast<u32>(std::min<size_t>(most_spans, most_bytes / span_bytes));
  if (!emitted_ || emitted_->size() < spans * span_bytes) {
    emitted_ = module_.allocate(spans * span_bytes);
  }
  const SpanArrays arrays{first_span, emitted_->address()};
  Tally unused;
  sweep_entry().add_spans(spans, arrays, unused, SweepTask::emit);
  return {arrays, spans, 32 * contract_.dst_words};
}

}  // namespace convcheck
