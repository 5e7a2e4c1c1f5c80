#pragma once

#include <string>

#include "ledger/ledger.hpp"

namespace convcheck {

// Has the driver compile PTX for the open GPU, through the cache. Throws BuildError.
std::string compile_in_driver(const std::string& ptx, const DeviceEntry& gpu);

}  // namespace convcheck
