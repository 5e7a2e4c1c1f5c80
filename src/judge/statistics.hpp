// Judges stochastic rounding whose use of its random bits is not stated.
#pragma once

#include <functional>
#include <vector>

#include "inputs/calls.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Runs the subject, and gives each call's `dst` words.
using Converter = std::function<std::vector<u32>(const Calls&)>;

// Tests the rate of rounding up, the independence of lanes that do not share a word, and that no
// lane follows another's input. A sound subject fails with probability under 1e-9.
std::vector<Finding> judge_statistics(const Contract& contract, const Converter& run_subject);

}  // namespace convcheck
