#pragma once

#include "device/backend.hpp"

namespace convcheck {

const Backend& cuda_backend();

}  // namespace convcheck
