// What a failing run hands over: a command that replays each row, and a file of witnesses.
#pragma once

#include "plan/plan.hpp"

namespace convcheck {

std::string replay_command(const Job& job, const RunOptions& options);

// Writes a case for each one that has failing inputs in the ledger, and returns how many.
// With none, the file is left as it is.
size_t save_witnesses(const std::filesystem::path& file, const std::vector<Case>& cases,
                      const Ledger& ledger);

}  // namespace convcheck
