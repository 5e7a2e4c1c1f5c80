#pragma once

#include <memory>

#include "device/module.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Has the driver compile PTX for the open GPU, through the cache. Throws BuildError.
std::string compile_in_driver(const std::string& ptx, const DeviceEntry& gpu);

// Whether a loaded kernel has any `__shared__` variable of a fixed size.
bool uses_shared_memory(void* function);

std::unique_ptr<Module> load_on_gpu(const std::string& cubin);

}  // namespace convcheck
