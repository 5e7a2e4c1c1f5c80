// Inputs for cases with a bias, a scale or a zero point, whose ties lie elsewhere than the formats
// alone would say. They are found by searching for the places where the oracle's result changes.
#pragma once

#include <vector>

#include "inputs/calls.hpp"

namespace convcheck {

// The source codes to run under one setting. `plain` is boundary_values(), and is the answer too
// if the contract adjusts nothing or every code is there already.
std::vector<u64> adjusted_boundaries(const Contract& contract, u32 setting_index,
                                     const std::vector<u64>& plain);

// Where the case leaves an operand's values open: calls with many zero points, and with scales
// that put a lane on and beside a tie.
void add_open_operand_calls(const std::vector<u64>& plain, Calls& calls);

}  // namespace convcheck
