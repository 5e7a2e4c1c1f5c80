#include "build/driver_identity.hpp"

#include <fmt/core.h>
#include <link.h>

#include <filesystem>

#include "build/cache.hpp"
#include "support/process.hpp"

namespace convcheck {

std::string driver_compiler_identity() {
  std::string identity;
  const auto add_if_driver = [](dl_phdr_info* library, size_t /*size*/, void* text) {
    const std::filesystem::path path = library->dlpi_name;
    if (!path.filename().native().starts_with("libcuda.so")) return 0;
    // The compiler is loaded when it is first needed, and comes with the driver.
    for (const auto& file : {path, path.parent_path() / "libnvidia-ptxjitcompiler.so.1"})
      *static_cast<std::string*>(text) += fmt::format("{} {}\n", file.string(), rough_state(file));
    return 1;
  };
  dl_iterate_phdr(add_if_driver, &identity);
  for (const char* variable : {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "LD_LIBRARY_PATH"})
    identity += environment_variable(variable) + '\n';
  return identity;
}

}  // namespace convcheck
