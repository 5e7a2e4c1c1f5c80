// Says why blocks were wrong, from the directed blocks' results.
#pragma once

#include "blocks/verdicts.hpp"

namespace convcheck::blocks {

// For `identify`, the search is wider: it tries more changes at once, and other element formats.
std::vector<Diagnosis> diagnose_blocks(const BlockRule& rule, std::span<const BlockResult> all,
                                       const std::vector<Finding>& findings, bool identifies);

}  // namespace convcheck::blocks
