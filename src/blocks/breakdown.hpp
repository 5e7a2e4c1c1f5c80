#pragma once

#include "blocks/verdicts.hpp"

namespace convcheck::blocks {

// Counts the wrong scales and elements among the blocks by class. Each class has its worst case
// as its witness, so that a harmless fault cannot hide a gross one.
Breakdown breakdown_of_blocks(const BlockRule& rule, const Contract& contract,
                              std::span<const BlockResult> blocks);

}  // namespace convcheck::blocks
