#pragma once

#include "cases/case.hpp"
#include "ledger/ledger.hpp"
#include "run/options.hpp"

namespace convcheck {

// Those that the filters and the shard select. Throws InputError if the filters leave none.
std::vector<const Case*> select_cases(const std::vector<Case>& cases, const RunOptions& options);

// Plans, builds and checks the selected cases, and writes the ledger. Throws InputError.
Ledger run_cases(const std::vector<Case>& cases, const RunOptions& options);

}  // namespace convcheck
