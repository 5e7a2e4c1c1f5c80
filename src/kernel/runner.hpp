#pragma once

#include "arrays/runner.hpp"
#include "kernel/image.hpp"

namespace convcheck {

// Loads the kernel on the module's device. Throws BuildError and DeviceError.
std::unique_ptr<ArrayRunner> kernel_runner(const Case& subject_case, KernelImage image,
                                           Module& device);

}  // namespace convcheck
