#include "run/subject.hpp"

#include <cstring>

#include "harness/spans.hpp"

namespace convcheck {
namespace {

// Bounds the memory that a row takes, on the device too.
constexpr size_t chunk_words = 1 << 21;

std::vector<u32> answer_table(const Contract& contract) {
  constexpr size_t answer_words = sizeof(Answer) / sizeof(u32);
  std::vector<u32> table(answer_words << width(contract.conversion.from));
  for (u64 code = 0; code < table.size() / answer_words; ++code) {
    const Expected<u64> expected = expect(contract, 0, code, 0);
    const Answer answer{expected.code, is_determined(contract, expected) ? 1U : 0U};
    std::memcpy(&table[code * answer_words], &answer, sizeof answer);
  }
  return table;
}

void merge_into(Sightings& sum, const Sightings& part) {
  sum.count += part.count;
  sum.inverted_first = std::max(sum.inverted_first, part.inverted_first);
  sum.after_last = std::max(sum.after_last, part.after_last);
}

}  // namespace

template <class Use>
void LoadedSubject::in_chunks(Entry entry, const Calls& calls, size_t words_for_a_call, Use use) {
  static std::vector<u32> buffer(chunk_words);
  const size_t most =
      chunk_words / std::max(words_for_a_call, static_cast<size_t>(operand_words(contract_)));
  for (size_t first = 0; first < calls.size(); first += most) {
    const size_t count = std::min(most, calls.size() - first);
    const std::span out = std::span(buffer).first(count * words_for_a_call);
    module_.launch({entry_name(entry, number_), static_cast<u32>(count), calls.words(first, count),
                    out, guarded_words(contract_.dst_words)});
    use(first, out);
  }
}

Judgement LoadedSubject::check(const Calls& calls) {
  Judgement judgement;
  in_chunks(
      Entry::apply, calls, runs_per_call * static_cast<size_t>(record_words(contract_)),
      [&](size_t first, std::span<const u32> records) { judge(calls, first, records, judgement); });
  return judgement;
}

std::vector<u32> LoadedSubject::results(const Calls& calls) {
  const size_t stride = runs_per_call * static_cast<size_t>(record_words(contract_));
  std::vector<u32> all;
  in_chunks(Entry::apply, calls, stride, [&](size_t, std::span<const u32> records) {
    for (size_t at = 0; at < records.size(); at += stride) {
      all.insert(all.end(), &records[at], &records[at] + contract_.dst_words);
    }
  });
  return all;
}

std::vector<u32> LoadedSubject::constant_results(size_t call_count) {
  std::vector<u32> out(call_count * static_cast<size_t>(contract_.dst_words));
  module_.launch({.entry = entry_name(Entry::constants, number_), .count = 1, .out = out});
  return out;
}

std::vector<u32> LoadedSubject::audit(const Calls& calls) {
  std::vector<u32> all;
  in_chunks(Entry::audit, calls, audit_words, [&](size_t, std::span<const u32> part) {
    all.insert(all.end(), part.begin(), part.end());
  });
  return all;
}

Tally LoadedSubject::sweep() {
  const std::vector<u32> answers =
      sweep_takes_answers(contract_) ? answer_table(contract_) : std::vector<u32>{};
  std::array<Tally, tally_slots> slots;
  std::vector<u32> out(sizeof slots / sizeof(u32));
  sweep_seconds_ = module_.launch({.entry = entry_name(Entry::sweep, number_),
                                   .count = span_count(contract_),
                                   .in = answers,
                                   .out = out,
                                   .is_sweep = true});
  std::memcpy(static_cast<void*>(slots.data()), out.data(), sizeof slots);
  Tally sum;
  for (const Tally& slot : slots) {
    sum.calls += slot.calls;
    sum.excluded += slot.excluded;
    sum.digest += slot.digest;
    merge_into(sum.mismatches, slot.mismatches);
    merge_into(sum.clobbers, slot.clobbers);
    merge_into(sum.overruns, slot.overruns);
    merge_into(sum.unreproduced, slot.unreproduced);
  }
  return sum;
}

}  // namespace convcheck
