#pragma once

#include <vector>

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The cases as a ledger records them, each with its strictness.
std::vector<CaseEntry> record_cases(const std::vector<Case>& cases);

}  // namespace convcheck
