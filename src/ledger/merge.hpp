#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

// Joins ledgers that are in order; there must be one at least. Each run leaves a part, and where a
// case ran twice on one device the worse row stays. Every command that reads ledgers goes through
// this, so a merged ledger is judged exactly as its parts are.
Ledger merge_ledgers(std::vector<Ledger> ledgers);

// Reads the files side by side.
std::vector<Ledger> read_ledgers(const std::vector<std::string>& paths);

}  // namespace convcheck
