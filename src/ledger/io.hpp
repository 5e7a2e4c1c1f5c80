// Ledger files.
#pragma once

#include <filesystem>
#include <string>

#include "ledger/json.hpp"

namespace convcheck {

// Replaces the file atomically. Cases and rows are sorted, one a line. Throws InputError.
void write_ledger(const Ledger& ledger, const std::filesystem::path& path);

// The ledger, in order. Throws InputError for a file that is not a whole ledger of a known version,
// or whose ids repeat or refer to nothing.
Ledger read_ledger(const std::filesystem::path& path);

// The id of this GitHub Actions run or GitLab pipeline, for Ledger::ci_run; empty elsewhere.
std::string ci_run_id();

}  // namespace convcheck
