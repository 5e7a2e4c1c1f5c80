#pragma once

#include "arrays/kernel_image.hpp"
#include "arrays/runner.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Loads the kernel on the open GPU. `device` gives memory. Throws BuildError and DeviceError.
std::unique_ptr<ArrayRunner> load_kernel(const Case& subject_case, KernelImage image,
                                         const DeviceEntry& gpu, Module& device);

}  // namespace convcheck
