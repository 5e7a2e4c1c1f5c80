// A kernel, built and matched with its case's arguments. None of this needs a GPU.
#pragma once

#include "build/compile.hpp"
#include "kernel/signature.hpp"

namespace convcheck {

struct KernelImage {
  std::string entry;
  std::vector<Parameter> parameters;
  bool is_ptx = false;
  std::string code;
  std::string own_ptx;  // Without the file's other kernels. It is not saved.
};

bool needs_nvcc(const KernelSubject& kernel, Artifact artifact);

// Throws BuildError, also where the case does not fit the kernel.
KernelImage build_kernel(const KernelSubject& kernel, const Code& code, const Target& target,
                         CachedCompiler& compiler);

// From a builder to a device's worker.
void save_kernel(const KernelImage& image, const std::filesystem::path& path);
KernelImage saved_kernel(const std::filesystem::path& path);

}  // namespace convcheck
