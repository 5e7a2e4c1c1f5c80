#include "inputs/patterns.hpp"

#include <map>
#include <set>

#include "harness/expectation.hpp"

namespace convcheck {
namespace {

// Sets of lanes, a bit for each, that a routine may treat as one: those of a word of `src` or of
// `dst`, each aligned power of two, and every other one. Each comes with its complement.
std::set<u64> lane_groups(const Contract& contract) {
  const u64 all = low_bits(contract.lane_count);
  std::set<u64> groups{all & 0x5555555555555555};
  std::map<int, u64> src_words;
  std::map<int, u64> dst_words;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    src_words[contract.lanes[lane].src_at / 32] |= u64{1} << lane;
    dst_words[contract.lanes[lane].dst_at / 32] |= u64{1} << lane;
    for (int size = 1; size < contract.lane_count && lane % size == 0; size *= 2)
      groups.insert(low_bits(size) << lane & all);
  }
  for (const auto* words : {&src_words, &dst_words}) {
    for (const auto& [word, lanes] : *words) groups.insert(lanes);
  }
  for (const u64 group : std::set(groups)) groups.insert(all & ~group);
  groups.erase(0);
  groups.erase(all);
  return groups;
}

template <class CodeOf>
void add_call(Calls& calls, const u32* base, CodeOf code_of) {
  calls.add_copy(base);
  for (int lane = 0; lane < calls.contract().lane_count; ++lane)
    calls.set_last_lane(lane, code_of(lane));
}

}  // namespace

void SurroundingCalls::add(const u32* base, std::span<const u64> values,
                           std::span<const u64> special_values) {
  const Contract& contract = classes.contract();
  for (const u64 code : values) add_call(classes, base, [&](int) { return code; });
  for (const u64 code : special_values) add_call(specials, base, [&](int) { return code; });
  if (contract.lane_count == 1) return;

  const Format& from = contract.conversion.from;
  const std::set<u64> groups = lane_groups(contract);
  u64 draws = 0;
  for (const u64 special : special_values) {
    // Shortcuts are taken for zeros above all.
    const int rounds =
        (special & magnitude_mask(from)) == 0 ? larger(64 / contract.lane_count, 4) : 1;
    for (int round = 0; round < rounds; ++round) {
      for (const u64 group : groups) {
        add_call(patterns, base, [&](int lane) {
          return (group >> lane & 1) != 0 ? special : values[mix(++draws) % values.size()];
        });
      }
    }
    for (const u64 other : special_values)
      add_call(patterns, base, [&](int lane) { return lane % 2 == 0 ? special : other; });
  }
}

}  // namespace convcheck
