// Blocks of special values, for constants and for other company than the directed blocks give.
#pragma once

#include "inputs/patterns.hpp"

namespace convcheck::blocks {

// A few blocks: the case's own constants, or else the special values.
Calls constant_blocks(const Case& subject_case);

SurroundingCalls surrounding_blocks(const Case& subject_case, const Calls& directed);

}  // namespace convcheck::blocks
