// Memory on the open GPU.
#pragma once

#include <memory>

#include "device/buffer.hpp"

namespace convcheck {

// See Module, whose functions these are.
std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes);
std::unique_ptr<DeviceBuffer> allocate_fenced_on_gpu();

struct GpuBytesLeft {
  size_t free = 0;
  size_t total = 0;
};
GpuBytesLeft gpu_bytes();

}  // namespace convcheck
