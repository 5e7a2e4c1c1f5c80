// One case on one device, in the baseline and now.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

struct RowInRun {
  const CaseEntry& entry;
  const Row& row;
  Request asked;  // Of the run that made it.
};

RowInRun in_its_run(const Ledger& merged, const CaseEntry& entry, const Row& row);

// Each gives a phrase for each regression of its kind. Both rows are verified.

// The row tries less than it did.
std::vector<std::string> lost_coverage(const RowInRun& old, const RowInRun& now);

// The row has faults that it did not have.
std::vector<std::string> added_faults(const RowInRun& old, const RowInRun& now);

}  // namespace convcheck
