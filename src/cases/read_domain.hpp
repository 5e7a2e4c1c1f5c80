#pragma once

#include "harness/contract.hpp"
#include "support/json_document.hpp"

namespace convcheck {

// Reads a case's "domain", if it has one. The contract has its formats already.
void read_domain(const JsonValue& entry, Contract& contract);

}  // namespace convcheck
