#include "run/sweep_entry.hpp"

#include <cstring>

#include "build/module_source.hpp"
#include "harness/spans.hpp"

namespace convcheck {
namespace {

std::vector<u32> answer_table(const Contract& contract) {
  constexpr size_t answer_words = sizeof(Answer) / sizeof(u32);
  const int bits = width(contract.conversion.from);
  std::vector<u32> table(answer_words * setting_count(contract) << bits);
  for (u32 at = 0; at < table.size() / answer_words; ++at) {
    const Expected<u64> expected =
        expect(contract, 0, at & low_bits(bits), 0, setting(contract, at >> bits));
    const Answer answer{expected.code, is_determined(contract, expected) ? 1U : 0U};
    std::memcpy(&table[at * answer_words], &answer, sizeof answer);
  }
  return table;
}

void merge_into(Sightings& sum, const Sightings& part) {
  sum.count += part.count;
  sum.inverted_first = std::max(sum.inverted_first, part.inverted_first);
  sum.after_last = std::max(sum.after_last, part.after_last);
}

}  // namespace

SweepEntry::SweepEntry(Module& module, size_t number, const Contract& contract)
    : module_(module), name_(entry_name(Entry::sweep, number)) {
  if (sweep_takes_answers(contract)) answers_ = answer_table(contract);
}

double SweepEntry::add_spans(u32 spans, const SpanArrays& arrays, Tally& sum) const {
  std::array<Tally, tally_slots> slots;
  std::vector<u32> out(sizeof slots / sizeof(u32));
  const double seconds = module_.launch({.entry = name_,
                                         .count = spans,
                                         .in = answers_,
                                         .out = out,
                                         .is_sweep = true,
                                         .arrays = arrays});
  std::memcpy(static_cast<void*>(slots.data()), out.data(), sizeof slots);
  for (const Tally& slot : slots) {
    sum.calls += slot.calls;
    sum.excluded += slot.excluded;
    sum.digest += slot.digest;
    merge_into(sum.mismatches, slot.mismatches);
    merge_into(sum.clobbers, slot.clobbers);
    merge_into(sum.overruns, slot.overruns);
    merge_into(sum.unreproduced, slot.unreproduced);
  }
  return seconds;
}

}  // namespace convcheck
