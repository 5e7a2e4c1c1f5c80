// What a compiler is told, but for the names of its input and output.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "build/compile.hpp"

namespace convcheck {

// Compilers read files, so this lays the embedded tree out in `root`, unless it is there.
void unpack_resources(const std::filesystem::path& root);

// Of all the embedded files that a compiler may read.
const std::string& harness_hash();

// Where the compiler runs: paths in flags are relative to the case's file.
std::filesystem::path working_folder(const Code& code, const std::filesystem::path& root);

// For a module, or else for `file`, which is one of the code's `sources`.
std::vector<std::string> compiler_options(const Code& code, const Target& target,
                                          const Toolchain& toolchain,
                                          const std::filesystem::path& root,
                                          const std::string& file = {});

}  // namespace convcheck
