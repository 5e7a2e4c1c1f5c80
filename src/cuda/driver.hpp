// The CUDA driver, opened at run time. A process that has used it must not fork.
#pragma once

#include <type_traits>
#include <vector>

#include "cuda/api.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Throws DeviceError if there is no working driver.
const Library& cuda_driver();

// Throws DeviceError if the status is one that no subject causes.
void check_machine(cu::Status status, const char* call);

// Throws SubjectFault for what a kernel did, and DeviceError for what the machine lacks.
void check_cuda(cu::Status status, const char* call);

template <class... Parameters>
void cuda_call(cu::Call<Parameters...> call, std::type_identity_t<Parameters>... arguments) {
  check_cuda(cuda_driver()[call](arguments...), call.name);
}

// For destructors. A failure to give something back shows at the next call.
template <class... Parameters>
// NOLINTNEXTLINE(bugprone-exception-escape): the driver has started, and has all such functions.
void cuda_release(cu::Call<Parameters...> call,
                  std::type_identity_t<Parameters>... arguments) noexcept {
  cuda_driver()[call](arguments...);
}

// At least one, or DeviceError.
std::vector<DeviceEntry> find_gpus();

// The N of its id, "cuda:N".
int gpu_ordinal(const DeviceEntry& gpu);

// Makes the GPU's context current in this thread.
void open_gpu(int ordinal);

cu::Device current_gpu();
int gpu_attribute(cu::DeviceAttribute attribute, cu::Device gpu = current_gpu());

}  // namespace convcheck
