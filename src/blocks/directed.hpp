// The blocks that the CPU judges.
#pragma once

#include <vector>

#include "harness/block_inputs.hpp"
#include "inputs/calls.hpp"

namespace convcheck::blocks {

// The case's tensor scales, or just 1 for a format that has none.
std::vector<u32> tensor_scales(const Case& subject_case);

// With its `tops` filled in, and no range yet.
BlockRange range_under(const BlockRule& rule, u32 tensor_scale);

// The witnesses and, unless the level is `witnesses`, the boundaries. Each batch has one tensor
// scale.
DirectedCalls directed_blocks(const Case& subject_case, InputLevel level);

}  // namespace convcheck::blocks
