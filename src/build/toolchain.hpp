// The compilers that this machine has. Finding them loads no CUDA library in this process.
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
  std::vector<std::filesystem::path> cuda_include;
  // One that cuda_fp16.h needs, or that header itself. Empty if they are all there.
  std::string header_missing_in_nvrtc;
  std::string header_missing_on_host;
  std::filesystem::path nvcc;
  std::filesystem::path nvrtc;
  // Only one of another release than the compilers'. It then assembles their PTX.
  std::filesystem::path other_ptxas;
  int other_ptxas_release = 0;
  std::string toolkit_version;    // "13.0.88", or "13.0.88 (ptxas 13.2.86)".
  int toolkit_release = 0;        // 1300. That of its oldest part.
  std::vector<int> capabilities;  // What it compiles for; empty if it cannot say.

  std::string identity;  // Changes with the compilers, and with the variables that steer them.
};

// See toolkit_folder() for what an empty `named_toolkit` means.
Toolchain find_toolchain(const std::filesystem::path& named_toolkit);

// Where the toolkit and the compilers keep their own headers and libraries.
std::vector<std::string> installation_folders(const Toolchain& toolchain);

// Differs between processors for which -march=native means something else.
std::string processor_identity();

// Whether a compiler's message blames the age of the toolkit, and not the code.
bool blames_the_toolkit(std::string_view message);

bool compiles_for(const Toolchain& toolchain, Arch arch);

}  // namespace convcheck
