// The compilers that this machine has. Finding them loads no CUDA library.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// A part that is missing has an empty path.
struct Toolchain {
  std::filesystem::path host_compiler;
  std::string host_version;

  std::filesystem::path toolkit;  // Where it was looked for, even if nothing is there.
  std::filesystem::path cuda_include;
  std::filesystem::path nvcc;
  std::filesystem::path nvrtc;
  std::string toolkit_version;    // "13.0.88"
  int toolkit_release = 0;        // 1300
  std::vector<int> capabilities;  // What it compiles for; empty if it cannot say.

  std::string identity;  // Changes with the compilers, and with the variables that steer them.
};

// The toolkit is `named_toolkit`, else that of CUDA_HOME, CUDA_PATH, nvcc on PATH or
// /usr/local/cuda.
Toolchain find_toolchain(const std::filesystem::path& named_toolkit);

// Where the toolkit and the compilers keep their own headers and libraries.
std::vector<std::string> installation_folders(const Toolchain& toolchain);

// Differs between processors for which -march=native means something else.
std::string processor_identity();

bool compiles_for(const Toolchain& toolchain, Arch arch);

}  // namespace convcheck
