// Blocks of special values: as compile-time constants, and in mixtures that the directed blocks
// lack.
#pragma once

#include "inputs/patterns.hpp"

namespace convcheck::blocks {

// A few blocks: the case's own constants, or else the special values.
Calls constant_blocks(const Case& subject_case);

SurroundingCalls surrounding_blocks(const Case& subject_case, const Calls& directed);

}  // namespace convcheck::blocks
