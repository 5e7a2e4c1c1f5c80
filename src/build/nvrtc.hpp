#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace convcheck {

// PTX, or a cubin. Throws BuildError.
std::string compile_with_nvrtc(const std::filesystem::path& library, const std::string& source,
                               const std::vector<std::string>& options, bool cubin);

}  // namespace convcheck
