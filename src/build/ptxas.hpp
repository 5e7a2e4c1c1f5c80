// Assembling with a ptxas of another release than the compiler that wrote the PTX.
#pragma once

#include <string>
#include <vector>

namespace convcheck {

// Those that the flags of nvcc or NVRTC pass on to ptxas.
std::vector<std::string> ptxas_options(const std::vector<std::string>& flags);

// ptxas refuses a `.version` that is newer than its own, whatever the instructions. This lowers it.
std::string for_ptxas_of(int release, std::string ptx);

}  // namespace convcheck
