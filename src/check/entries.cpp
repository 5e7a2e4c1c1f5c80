#include "check/entries.hpp"

#include <algorithm>
#include <vector>

namespace convcheck {

double LoadedEntries::launch(Entry entry, Work work) const {
  work.entry = entry_name(entry, number);
  return module.launch(work);
}

void LoadedEntries::run_calls(Entry entry, SweepTask task, const Calls& calls,
                              size_t words_for_a_call, const ChunkReader& read) const {
  constexpr size_t chunk_words = 1 << 21;
  static std::vector<u32> buffer(chunk_words);
  const Contract& contract = calls.contract();
  const size_t most =
      chunk_words / std::max(words_for_a_call, static_cast<size_t>(operand_words(contract)));
  for (size_t first = 0; first < calls.size(); first += most) {
    const size_t count = std::min(most, calls.size() - first);
    const std::span out = std::span(buffer).first(count * words_for_a_call);
    launch(entry, {.count = static_cast<u32>(count),
                   .in = calls.words(first, count),
                   .out = out,
                   .room_words = guarded_words(contract.dst_words),
                   .task = task});
    read(first, out);
  }
}

}  // namespace convcheck
