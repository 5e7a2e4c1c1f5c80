#pragma once

#include <string>

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// A line for each part of the rule. `row` is a run of it, and says what NaN gave.
std::string rule_table(const Case& guess, const Row& row);

}  // namespace convcheck
