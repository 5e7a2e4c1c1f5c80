#include "build/compile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "build/cache.hpp"
#include "build/nvcc.hpp"
#include "build/nvrtc.hpp"
#include "cases/arch.hpp"
#include "cases/sources.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

bool is_compiled_resource(const Resource& file) {
  return file.path.starts_with("oracle/") || file.path.starts_with("kernels/");
}

const std::string& harness_hash() {
  static const std::string hash = [] {
    std::string all;
    for (const Resource& file : resources()) {
      if (is_compiled_resource(file)) (all += file.path) += file.content;
    }
    return content_hash(all);
  }();
  return hash;
}

// Compilers read files, so the embedded tree is laid out in the scratch folder.
void unpack_resources(const fs::path& root) {
  if (fs::exists(root)) return;
  for (const Resource& file : resources()) {
    replace_file(root / file.path, file.content, Durability::best_effort);
  }
}

std::vector<fs::path> include_folders(const Code& code, const fs::path& root) {
  std::vector<fs::path> folders;
  for (const fs::path& folder : code.include_dirs) {
    const bool embedded = folder.string().starts_with(embedded_root);
    folders.push_back(embedded ? root / folder.lexically_relative(embedded_root) : folder);
  }
  folders.push_back(root / "oracle");
  folders.push_back(root / "kernels");
  return folders;
}

std::vector<fs::path> toolkit_folders(const Toolchain& toolchain) {
  if (toolchain.cuda_include.empty()) return {};
  return {toolchain.cuda_include, toolchain.cuda_include / "cccl"};
}

// All but file names. The user's flags come last, as written.
Arguments compiler_options(const Code& code, const Target& target, const Toolchain& toolchain,
                           const fs::path& root) {
  Arguments options{"-w"};
  const auto sets_standard = [](const std::string& flag) {
    return flag.starts_with("-std") || flag.starts_with("--std");
  };
  if (std::none_of(code.flags.begin(), code.flags.end(), sets_standard))
    options.emplace_back("-std=c++20");

  if (target.artifact == Artifact::shared_object) {
    options.emplace_back("-shared");
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) options.emplace_back("-DCONVCHECK_HAS_AVX2");
#endif
    for (const char* option : {"-O2", "-fPIC", "-fno-strict-aliasing", "-fvisibility=hidden"}) {
      if (target.builder == Builder::nvcc) options.emplace_back("-Xcompiler");
      options.emplace_back(option);
    }
  } else {
    const std::string arch = arch_name(target.arch);
    const bool ptx = target.artifact == Artifact::ptx;
    options.push_back("-arch=" + (ptx ? "compute" + arch.substr(arch.find('_')) : arch));
    options.emplace_back("-DCONVCHECK_FOR_GPU");
    if (target.builder == Builder::nvcc) options.emplace_back(ptx ? "-ptx" : "-cubin");
  }
  // NVRTC's own cache would start the driver, and can swallow the log.
  constexpr int first_release_with_cache = 1209;
  if (target.builder == Builder::nvrtc && toolchain.toolkit_release >= first_release_with_cache) {
    options.emplace_back("--no-cache");
  }
  for (const fs::path& folder : include_folders(code, root))
    options.push_back("-I" + folder.string());
  options.insert(options.end(), code.flags.begin(), code.flags.end());
  // After the user's own -I flags, so that a library's copy of a CUDA header wins.
  for (const fs::path& folder : toolkit_folders(toolchain)) {
    if (target.builder != Builder::nvcc) options.push_back("-I" + folder.string());
  }
  return options;
}

// The prerequisites in a Makefile rule, as -MD writes it.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> names(1);
  for (size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const char next = i + 1 < rule.size() ? rule[i + 1] : '\n';
    if ((rule[i] == '\\' && (next == ' ' || next == '#')) || (rule[i] == '$' && next == '$')) {
      names.back() += rule[++i];
    } else if (rule[i] == ' ' || rule[i] == '\n' || (rule[i] == '\\' && next == '\n')) {
      names.emplace_back();
    } else {
      names.back() += rule[i];
    }
  }
  std::erase(names, "");
  return names;
}

struct Compiled {
  std::string artifact;
  std::vector<fs::path> dependencies;
};

Compiled run_compiler(const fs::path& compiler, const std::string& source, const Arguments& options,
                      const Target& target, const fs::path& scratch) {
  const fs::path input = scratch / (target.builder == Builder::nvcc ? "module.cu" : "module.cpp");
  const fs::path output = scratch / "module.out";
  // nvcc's own -MD preprocesses a second time, which adds a quarter to a large header's build.
  // Device code takes one pass, so the preprocessor of that pass can list the files.
  const bool one_pass = target.artifact != Artifact::shared_object;
  const fs::path rule = scratch / (one_pass ? "module.cpp1.d" : "module.d");
  replace_file(input, source, Durability::best_effort);
  fs::remove(output);
  fs::remove(rule);
  Arguments command =
      one_pass ? Arguments{compiler,         input,    "-o",         output,
                           "-Xcompiler=-MD", "--keep", "--keep-dir", scratch}
               : Arguments{compiler, input, "-o", output, "-MD", "-MT", "module", "-MF", rule};
  std::ranges::copy(
      target.builder == Builder::nvcc ? shielded_from_shell(options, scratch) : options,
      std::back_inserter(command));
  const ProgramResult result = run_program(command);
  if (!result.succeeded || !fs::exists(output)) throw BuildError(result.output);
  Compiled compiled{read_file(output)};
  for (const std::string& name : prerequisites(read_file(rule))) {
    // nvcc also lists the labels of #line directives.
    if (!name.starts_with(scratch.string()) && fs::is_regular_file(name)) {
      compiled.dependencies.push_back(fs::absolute(name));
    }
  }
  return compiled;
}

// The scratch folder's name changes with each run, and findings must not.
std::string without(std::string text, const std::string& part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
  return text;
}

}  // namespace

std::string compile(const std::string& source, const Code& code, const Target& target,
                    const Toolchain& toolchain, const fs::path& scratch) {
  // A scan also sees a new header that hides another, which a compiler's own list cannot.
  // It is all there is for NVRTC, which lists nothing.
  const bool by_nvrtc = target.builder == Builder::nvrtc;
  const Sources sources =
      scan_sources(code, by_nvrtc ? toolkit_folders(toolchain) : std::vector<fs::path>{});
  std::string key = fmt::format(
      "{}\n{}\n{}\n{}\n{}", harness_hash(), toolchain.identity, static_cast<int>(target.builder),
      fmt::join(compiler_options(code, target, toolchain, embedded_root), "\n"), source);
  for (const auto& [path, hash] : sources.hashes) key += '\n' + path.string() + hash;
  if (auto cached = cache_lookup(key)) return *cached;

  const fs::path root = scratch / "embedded";
  unpack_resources(root);
  // Paths in flags are relative to the case's file.
  std::error_code only_embedded;
  fs::current_path(include_folders(code, root).front(), only_embedded);
  const Arguments options = compiler_options(code, target, toolchain, root);
  try {
    const Compiled compiled =
        by_nvrtc ? Compiled{compile_with_nvrtc(toolchain.nvrtc, source, options,
                                               target.artifact == Artifact::cubin)}
                 : run_compiler(
                       target.builder == Builder::nvcc ? toolchain.nvcc : toolchain.host_compiler,
                       source, options, target, scratch);
    if (!by_nvrtc || sources.complete) cache_store(key, compiled.artifact, compiled.dependencies);
    return compiled.artifact;
  } catch (const BuildError& error) {
    throw BuildError(without(error.what(), scratch.string() + "/"));
  }
}

}  // namespace convcheck
