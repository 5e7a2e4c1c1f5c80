// The files that a subject includes, found by reading them, with no compiler.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "cases/case.hpp"

namespace convcheck {

struct Sources {
  std::map<std::filesystem::path, std::string> hashes;  // By absolute path.
  bool complete = true;                                 // False after an #include of a macro.
};

// Follows every #include, in every branch, that resolves in the code's own folders (-I flags
// too) or in `system_dirs`. In Python it follows imports in the same way. A process reads
// each file once.
Sources scan_sources(const Code& code, std::span<const std::filesystem::path> system_dirs = {});

}  // namespace convcheck
