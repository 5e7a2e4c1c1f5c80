// What the oracle expects of many inputs at once, for a sweep's look-up table. The judge never
// uses it.
#pragma once

#include <span>
#include <vector>

#include "harness/launch.hpp"

namespace convcheck {

// One for each source code. The contract must have no random bits.
std::vector<Answer> answers_for(const Contract& contract, std::span<const u64> codes,
                                Operands operands);

}  // namespace convcheck
