#pragma once

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Marks a row `known` if the case's known failures account for it exactly, or `unexpected_pass`.
void mark_known_failures(const Case& subject_case, const DeviceEntry& device, InputLevel level,
                         Load load, Row& row);

}  // namespace convcheck
