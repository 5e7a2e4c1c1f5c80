// The reports that are files. Each takes a merged ledger.
#pragma once

#include <string>

#include "ledger/ledger.hpp"

namespace convcheck {

// Fits a GitHub job summary.
std::string markdown_report(const Ledger& ledger);

// A suite for each device. UNVERIFIED rows and known failures are skipped tests.
std::string junit_report(const Ledger& ledger);

// One page that needs no other file, and no script but for its filters.
std::string html_report(const Ledger& ledger);

}  // namespace convcheck
