// Where a row's wrong results lie. The text is raw: each format escapes it.
#pragma once

#include <string>

#include "ledger/ledger.hpp"

namespace convcheck {

// Lines: the counts by class with the simplest witnesses, by lane and by exponent. May be empty.
std::string breakdown_text(const CaseEntry& entry, const Row& row);

// "Wrong results over all 65,536 inputs"
std::string breakdown_heading(const Row& row);

// "0x3c01 (1.001) gives 0x3c00 (1), not 0x3c01 (1.001)"; empty if there is no witness.
std::string witness_summary(const CaseEntry& entry, const Finding& witness);

// "0: 12; 1: 0"; empty for a single lane.
std::string lane_counts_text(const Breakdown& breakdown);

// "12 ulps"; empty if every wrong result involves a NaN or is a zero of the other sign.
std::string worst_error_text(const Breakdown& breakdown);

}  // namespace convcheck
