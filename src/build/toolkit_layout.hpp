// Where a CUDA toolkit is, and where each way of installing it puts its parts.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace convcheck {

// A part that is missing has an empty path.
struct ToolkitFiles {
  std::filesystem::path nvcc;
  std::filesystem::path ptxas;
  std::filesystem::path nvrtc;
  std::vector<std::filesystem::path> include;
};

// `folder` is NVIDIA's own installation, a conda prefix, or a Python environment, its site-packages
// or the `nvidia` folder there.
ToolkitFiles find_toolkit_files(const std::filesystem::path& folder);

// `named`, else CUDA_HOME, CUDA_PATH, that of nvcc on PATH, /usr/local/cuda, or the active conda or
// Python environment.
std::filesystem::path toolkit_folder(const std::filesystem::path& named);

// That of the nvcc on PATH. Empty if there is none.
std::filesystem::path toolkit_on_path();

// Empty if no include folder holds it.
std::filesystem::path find_header(const ToolkitFiles& files, const std::string& name);

// NVRTC loads this by its bare name. Its name ends in NVRTC's release, such as ".so.13.0".
std::filesystem::path nvrtc_builtins(const std::filesystem::path& nvrtc);

}  // namespace convcheck
