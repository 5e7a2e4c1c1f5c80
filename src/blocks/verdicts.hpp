// The CPU's judge of blocks.
#pragma once

#include "harness/block_judge.hpp"
#include "judge/judge.hpp"

namespace convcheck::blocks {

// A block, and what it gave.
struct BlockResult {
  const u32* operands = nullptr;
  const u32* dst = nullptr;
  Verdict verdict;

  bool is_wrong() const { return verdict.is_wrong(); }
};

// Adds the verdict on calls from `first` on, given their records as `apply` leaves them.
void judge_blocks(const BlockRule& rule, const Calls& calls, size_t first,
                  std::span<const u32> records, Judgement& judgement);

Finding scale_finding(const BlockRule& rule, const Contract& contract, const u32* operands,
                      const u32* dst);
// `wrong_lanes` has a bit for each.
Finding lanes_finding(const BlockRule& rule, const Contract& contract, const u32* operands,
                      const u32* dst, u32 wrong_lanes);

}  // namespace convcheck::blocks
