// The CPU's judge of blocks.
#pragma once

#include "judge/judge.hpp"

namespace convcheck::blocks {

// What a block gave: the `dst` of its wrong run, if either was wrong.
struct Trial {
  const u32* operands = nullptr;
  size_t dst_at = 0;
  bool is_wrong = false;
};

// Blocks with their results. The calls must outlive it.
struct Evidence {
  std::vector<Trial> trials;
  std::vector<u32> results;

  const u32* dst(const Trial& trial) const { return &results[trial.dst_at]; }
};

// Adds the verdict on calls from `first` on, given their records as `apply` leaves them.
void judge_blocks(const BlockRule& rule, const Calls& calls, size_t first,
                  std::span<const u32> records, Judgement& judgement, Evidence* evidence = nullptr);

// "0x7f (1)"
std::string code_text(const Format& format, u32 code);

}  // namespace convcheck::blocks
