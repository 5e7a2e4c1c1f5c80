#pragma once

#include <memory>

#include "device/buffer.hpp"

namespace convcheck {

// Both throw DeviceError if there is no room. The GPU is the open one.
std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes);
std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes);
// The least that the GPU can map, with nothing mapped on either side. Null if it cannot do that.
std::unique_ptr<DeviceBuffer> allocate_fenced_on_gpu();

size_t free_cpu_bytes();

struct GpuBytesLeft {
  size_t free = 0;
  size_t total = 0;
};
GpuBytesLeft gpu_bytes();

}  // namespace convcheck
