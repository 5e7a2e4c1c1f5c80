// The inputs that a case lists.
#pragma once

#include "keys/values.hpp"

namespace convcheck {

// Both check any stated result against the oracle.
Witness read_witness(const JsonValue& entry, const Contract& contract);
Witness read_block_witness(const JsonValue& entry, const BlockRule& rule, const Contract& contract);

Json witness_json(const Contract& contract, const Witness& witness);

std::vector<u64> read_constants(const JsonValue& list, const Contract& contract);

}  // namespace convcheck
