// Cases as text for a user to keep.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

Witness witness_of(const Contract& contract, const Finding& finding);

// A case file that is to lie in `folder`. Witnesses get their right results, and known failures
// are left out.
std::string case_file_text(const std::vector<Case>& cases, const std::filesystem::path& folder);

}  // namespace convcheck
