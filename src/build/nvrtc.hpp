#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/library.hpp"

namespace convcheck {

// Once for each process. Throws LibraryError.
const Library& load_nvrtc(const std::filesystem::path& library);

// As in "release 13.0 sm_75 sm_80".
void print_nvrtc_targets(const std::filesystem::path& library);

// PTX, or a cubin. The source counts as a file in `folder`. Throws BuildError.
std::string compile_with_nvrtc(const Library& library, const std::string& source,
                               const std::filesystem::path& folder,
                               const std::vector<std::string>& options, bool cubin);

}  // namespace convcheck
