// The CPU's judge of blocks.
#pragma once

#include "judge/judge.hpp"

namespace convcheck::blocks {

// Adds the verdict on calls from `first` on, given their records as `apply` leaves them.
void judge_blocks(const BlockRule& rule, const Calls& calls, size_t first,
                  std::span<const u32> records, Judgement& judgement);

// "0x7f (1)"
std::string code_text(const Format& format, u32 code);

}  // namespace convcheck::blocks
