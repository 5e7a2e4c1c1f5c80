#pragma once

#include "ledger/ledger.hpp"
#include "run/options.hpp"

namespace convcheck {

// Loads, plans, builds and checks the cases, and writes the ledger. Throws InputError.
Ledger run_cases(const RunOptions& options);

}  // namespace convcheck
