#include "run/sweep_entry.hpp"

#include <cstring>
#include <numeric>

#include "build/module_source.hpp"
#include "harness/spans.hpp"
#include "judge/answers.hpp"

namespace convcheck {
namespace {

std::vector<u32> answer_table(const Contract& contract) {
  std::vector<u64> codes(size_t{1} << width(contract.conversion.from));
  std::iota(codes.begin(), codes.end(), 0);
  const size_t setting_words = codes.size() * sizeof(Answer) / sizeof(u32);
  std::vector<u32> table(setting_words * setting_count(contract));
  for (u32 index = 0; index < setting_count(contract); ++index) {
    const std::vector<Answer> answers = answers_for(contract, codes, setting(contract, index));
    std::memcpy(&table[index * setting_words], answers.data(), setting_words * sizeof(u32));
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

double SweepEntry::add_spans(u32 spans, const SpanArrays& arrays, Tally& sum,
                             SweepTask task) const {
  std::array<Tally, tally_slots> slots;
  std::vector<u32> out(sizeof slots / sizeof(u32));
  const double seconds = module_.launch({.entry = name_,
                                         .count = spans,
                                         .in = answers_,
                                         .out = out,
                                         .is_sweep = true,
                                         .arrays = arrays,
                                         .task = task});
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
