#pragma once

#include <memory>

#include "device/module.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The GPU is the open one.
std::unique_ptr<Module> load_on_gpu(std::string cubin, const DeviceEntry& gpu);

}  // namespace convcheck
