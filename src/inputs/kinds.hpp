// Kinds of value that a whole array may be of, and that a routine may have a fast path for.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "inputs/calls.hpp"

namespace convcheck {

// For each kind, its name and the calls whose inputs are all of it. One that has all the calls,
// or the same number as an earlier kind that includes it, is left out.
std::vector<std::pair<std::string_view, Calls>> calls_by_kind(const Calls& calls);

// Those whose inputs all lie within the target's range.
Calls calls_in_range(const Calls& calls);

}  // namespace convcheck
