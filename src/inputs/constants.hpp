#pragma once

#include "inputs/calls.hpp"

namespace convcheck {

// The calls that are compiled into a module with constant operands: the case's own constants, or
// some tens of special values.
Calls constant_calls(const Case& subject_case);

}  // namespace convcheck
