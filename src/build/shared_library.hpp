#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace convcheck {

struct SharedLibrary {
  std::filesystem::path path;
  std::string soname;  // What the loader knows it by; empty if it has none.
  std::vector<std::string> functions;
};

// Nothing for any other file, such as an archive or a linker script.
std::optional<SharedLibrary> read_shared_library(const std::filesystem::path& path);

}  // namespace convcheck
