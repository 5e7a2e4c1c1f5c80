// The keys of a case that has a block-scaled format on one side.
#pragma once

#include "keys/values.hpp"

namespace convcheck {

struct BlockKeys {
  BlockRule rule;
  OperandValues tensor_scales;
};

const Keys<BlockKeys>& block_keys();

bool is_block_case(const JsonValue& entry);

// Reads the rule and the call's layout. The subject comes first.
void read_block(const JsonValue& entry, Case& into);

}  // namespace convcheck
