#pragma once

#include <memory>

#include "device/buffer.hpp"

namespace convcheck {

// Throws DeviceError if there is no room.
std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes);

size_t free_cpu_bytes();

}  // namespace convcheck
