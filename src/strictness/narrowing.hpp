#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

// A phrase for each way in which a case asks less than it did, or may do so.
std::vector<std::string> narrowings(const CaseEntry& old, const CaseEntry& now);

// The items of `these` that `those` lacks.
std::vector<std::string_view> only_in(const std::vector<std::string>& these,
                                      const std::vector<std::string>& those);

}  // namespace convcheck
