// Says why blocks were wrong, from the directed blocks' results.
#pragma once

#include "blocks/verdicts.hpp"

namespace convcheck::blocks {

std::vector<Diagnosis> diagnose_blocks(const BlockRule& rule, std::span<const Trial> all,
                                       const std::vector<Finding>& findings);

}  // namespace convcheck::blocks
