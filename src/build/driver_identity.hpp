#pragma once

#include <string>

namespace convcheck {

// Changes with the driver's libraries in this process, and with the variables that steer its
// compiler. The release that the driver reports is the kernel module's, which a compatibility
// package leaves as it is.
std::string driver_compiler_identity();

}  // namespace convcheck
