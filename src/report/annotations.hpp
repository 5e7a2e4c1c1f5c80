// GitHub Actions shows these lines of standard output beside the file that they name.
#pragma once

#include <string>
#include <string_view>

#include "ledger/ledger.hpp"

namespace convcheck {

// One for each new failure and unexpected pass. Both are empty unless GITHUB_ACTIONS is true.
std::string github_annotations(const Ledger& ledger);

// An error at the case's place, or with no case, on the job.
std::string github_annotation(const CaseEntry* entry, std::string_view title,
                              std::string_view message);

// GitHub shows 10 errors of a step and 50 of a job.
inline constexpr size_t most_annotations = 50;

}  // namespace convcheck
