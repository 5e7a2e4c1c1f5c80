#pragma once

#include "device/backend.hpp"

namespace convcheck {

const Backend& cpu_backend();

}  // namespace convcheck
