#include "build/compiler_options.hpp"

#include <algorithm>
#include <array>

#include "cases/arch.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

fs::path unpacked(const fs::path& folder, const fs::path& root) {
  return is_embedded(folder) ? root / folder.lexically_relative(embedded_root) : folder;
}

// The harness and the oracle come first, so that no file of the user's hides theirs. None of ours
// is an -I folder, where each system header would be looked for, at a stop of the watcher each.
void add_include_folders(const Code& code, Builder builder, const fs::path& root,
                         Arguments& options) {
  const auto add = [&](const char* option, const fs::path& folder) {
    options.push_back((builder == Builder::nvrtc ? "-I" : option) + folder.string());
  };
  add("-iquote", root / "first");
  for (const fs::path& folder : code.include_dirs) add("-I", unpacked(folder, root));
  add("-idirafter", root / "oracle");
  add("-idirafter", root / "kernels");
}

bool sets_standard(const std::string& flag) {
  return flag.starts_with("-std") || flag.starts_with("--std");
}

// A standard for C applies to C files alone, and one for C++ to the rest.
Arguments flags_for(const Code& code, bool is_c) {
  Arguments flags;
  for (size_t i = 0; i < code.flags.size(); ++i) {
    Arguments words{code.flags[i]};
    const bool is_standard = sets_standard(words.front());
    if (is_standard && words.front().ends_with("std") && i + 1 < code.flags.size())
      words.push_back(code.flags[++i]);
    if (!is_standard || is_c == (words.back().find("++") == std::string::npos))
      std::ranges::copy(words, std::back_inserter(flags));
  }
  return flags;
}

bool chooses_instructions(const std::string& flag) {
  const auto is_in_flag = [&](const char* part) { return flag.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"-march=", "-mcpu=", "-mfma", "-mavx512"}, is_in_flag);
}

void add_host_options(const Code& code, Builder builder, const fs::path& root, Arguments& options) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) options.emplace_back("-DCONVCHECK_HAS_AVX2");
#endif
  Arguments for_host{"-O2", "-fPIC", "-fno-strict-aliasing", "-fvisibility=hidden"};
  // Compilers fuse a * b + c wherever the processor can, as every AArch64 can. Flags that choose
  // the processor stand for the user's own build, whose fusing must not be hidden.
  if (std::ranges::none_of(code.flags, chooses_instructions))
    for_host.emplace_back("-ffp-contract=off");
  for (const std::string& option : for_host) {
    if (builder == Builder::nvcc) options.emplace_back("-Xcompiler");
    options.push_back(option);
  }
  if (std::ranges::count(code.include, "subjects/host_casts.cuh") != 0)
    options.insert(options.end(), {"-include", root / "kernels/subjects/host_half.cuh"});
}

void add_gpu_options(const Target& target, const Toolchain& toolchain, Arguments& options) {
  const std::string arch = arch_name(target.arch);
  const bool ptx = target.artifact == Artifact::ptx;
  options.push_back("-arch=" + (ptx ? "compute" + arch.substr(arch.find('_')) : arch));
  options.emplace_back("-DCONVCHECK_FOR_GPU");
  if (target.builder == Builder::nvcc) options.emplace_back(ptx ? "-ptx" : "-cubin");
  // NVRTC's own cache would start the driver, and can swallow the log.
  constexpr int first_release_with_cache = 1209;
  if (target.builder == Builder::nvrtc && toolchain.toolkit_release >= first_release_with_cache) {
    options.emplace_back("--no-cache");
  }
}

}  // namespace

void unpack_resources(const fs::path& root) {
  const fs::path first = root / "first";
  if (fs::exists(first)) return;
  for (const Resource& file : resources()) {
    replace_file(root / file.path, file.content, Durability::best_effort);
  }
  std::error_code failure;
  fs::create_directory(first, failure);
  for (const fs::path folder : {"../kernels/harness", "../oracle/convcheck"}) {
    if (!failure) fs::create_directory_symlink(folder, first / folder.filename(), failure);
  }
  if (failure) throw InputError(first.string() + ": error: cannot write: " + failure.message());
}

const std::string& harness_hash() {
  static const std::string hash = [] {
    std::string all;
    for (const Resource& file : resources()) {
      if (file.path.starts_with("oracle/") || file.path.starts_with("kernels/"))
        (all += file.path) += file.content;
    }
    return content_hash(all);
  }();
  return hash;
}

fs::path working_folder(const Code& code, const fs::path& root) {
  const bool is_users = !code.include_dirs.empty() && !is_embedded(code.include_dirs.front());
  return is_users ? code.include_dirs.front() : root;
}

Arguments compiler_options(const Code& code, const Target& target, const Toolchain& toolchain,
                           const fs::path& root, const std::string& file) {
  const bool is_c = source_language(file) == Language::c;
  Arguments flags = flags_for(code, is_c);
  Arguments options{"-w"};
  if (!is_c && std::ranges::none_of(flags, sets_standard)) options.emplace_back("-std=c++20");
  if (target.artifact == Artifact::shared_object) {
    options.emplace_back(file.empty() ? "-shared" : "-c");
    add_host_options(code, target.builder, root, options);
  } else {
    add_gpu_options(target, toolchain, options);
  }
  if (target.builder == Builder::host && !file.empty() && !is_c) {
    // As the harness defines them for a module.
    options.insert(options.end(), {"-D__host__=", "-D__device__=",
                                   "-D__forceinline__=inline __attribute__((always_inline))"});
  }
  add_include_folders(code, target.builder, root, options);
  if (target.builder != Builder::nvrtc)
    options.push_back("-specs=" + (root / "kernels/gcc.specs").string());
  for (std::string& flag : flags) {
    // nvcc's own -std knows only C++.
    if (is_c && target.builder == Builder::nvcc && flag.starts_with("-std="))
      options.emplace_back("-Xcompiler");
    options.push_back(std::move(flag));
  }
  // After the user's own -I flags, so that a library's copy of a CUDA header wins.
  for (const fs::path& folder : toolchain.cuda_include) {
    if (target.builder != Builder::nvcc) options.push_back("-I" + folder.string());
  }
  return options;
}

}  // namespace convcheck
