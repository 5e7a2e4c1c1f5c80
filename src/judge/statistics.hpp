// Judges stochastic rounding whose use of its random bits is not stated.
#pragma once

#include <functional>
#include <vector>

#include "inputs/calls.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Runs the subject on one array, and gives each call's `dst` words.
using Converter = std::function<std::vector<u32>(const Calls&)>;

// Tests the rate of rounding away from zero, the independence of lanes that do not share a word,
// that no lane follows another's input, and that the noise does not repeat within `longest_array`
// elements. It stops at the first finding. A sound subject fails with probability under 1e-9.
std::vector<Finding> judge_statistics(const Contract& contract, const Converter& run_subject,
                                      size_t longest_array);

}  // namespace convcheck
