#pragma once

#include "inputs/calls.hpp"

namespace convcheck {

// Some tens of source codes inside the domain: zeros, limits, infinities and NaNs among them.
std::vector<u64> special_values(const Contract& contract);

// The calls that are compiled into a module with constant operands: the case's own constants, or
// some tens of special values.
Calls constant_calls(const Case& subject_case);

}  // namespace convcheck
