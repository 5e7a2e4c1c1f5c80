// The CUDA driver, opened at run time. A process that has used it must not fork.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"
#include "support/library.hpp"

namespace convcheck {

// Throws DeviceError if there is no working driver.
const Library& cuda_driver();

// Throws SubjectFault for what a kernel did, and DeviceError for what the machine lacks.
void check_cuda(int status, const char* call);

template <class... Arguments>
void cuda_call(const char* name, Arguments... arguments) {
  check_cuda(cuda_driver().call(name, arguments...), name);
}

// At least one, or DeviceError.
std::vector<DeviceEntry> find_gpus();

// Makes the GPU's context current in this thread.
void open_gpu(int ordinal);

}  // namespace convcheck
