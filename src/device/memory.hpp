#pragma once

#include <memory>

#include "device/buffer.hpp"

namespace convcheck {

// Both throw DeviceError if there is no room. The GPU is the open one.
std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes);
std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes);

size_t free_cpu_bytes();
size_t free_gpu_bytes();

}  // namespace convcheck
