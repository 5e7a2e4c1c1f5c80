#include "device/backend.hpp"

#include <fmt/core.h>

namespace convcheck {

Obstacle missing_from_toolkit(std::string_view part, const Toolchain& toolchain) {
  return {Reason::no_compiler,
          fmt::format("{} was not found in {}; install the CUDA toolkit, or name it with --toolkit",
                      part, toolchain.toolkit.string())};
}

}  // namespace convcheck
