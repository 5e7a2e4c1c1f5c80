#include "build/toolchain.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "build/cache.hpp"
#include "cases/arch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

fs::path toolkit_folder(const fs::path& named) {
  if (!named.empty()) return fs::absolute(named);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string folder = environment_variable(variable); !folder.empty())
      return fs::absolute(folder);
  }
  if (const auto nvcc = find_program("nvcc")) {
    fs::path folder = fs::canonical(*nvcc).parent_path().parent_path();
    if (fs::exists(folder / "include/cuda.h")) return folder;
  }
  return "/usr/local/cuda";
}

fs::path find_nvrtc(const fs::path& toolkit) {
  for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
    for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (fs::exists(toolkit / folder / name)) return fs::canonical(toolkit / folder / name);
    }
  }
  return {};
}

std::string word_after(const std::string& text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string::npos) return {};
  const size_t start = at + marker.size();
  return text.substr(start, text.find_first_of(" \r\n", start) - start);
}

void ask_toolkit_version(Toolchain& found) {
  if (!found.nvcc.empty()) {
    found.toolkit_version = word_after(run_program({found.nvcc, "--version"}).output, ", V");
    std::istringstream names(run_program({found.nvcc, "--list-gpu-code"}).output);
    for (std::string name; names >> name;) {
      if (const auto arch = parse_arch(name)) found.capabilities.push_back(arch->capability);
    }
  } else if (fs::exists(found.toolkit / "include/cuda.h")) {
    int number = 0;
    std::istringstream(
        word_after(read_file(found.toolkit / "include/cuda.h"), "#define CUDA_VERSION ")) >>
        number;
    found.toolkit_version = fmt::format("{}.{}", number / 1000, number % 1000 / 10);
  }
  found.toolkit_release = parse_release(found.toolkit_version);
}

bool is_script(const fs::path& program) {
  std::ifstream file(program);
  return file.get() == '#' && file.get() == '!';
}

// A script that stands for the compiler may heed any variable.
std::string whole_environment() {
  std::set<std::string_view> settings;
  for (char** setting = environ; *setting != nullptr; ++setting) settings.insert(*setting);
  return fmt::to_string(fmt::join(settings, "\n"));
}

// Which files the compilers read is watched. This is what decides where they look.
std::string identity_of(const Toolchain& found) {
  std::string identity = found.host_version + '\n' + found.toolkit_version;
  std::vector<fs::path> programs{found.host_compiler, found.nvcc, found.nvrtc,
                                 found.toolkit / "bin/ptxas", found.toolkit / "nvvm/bin/cicc"};
  for (const char* name : {"gcc", "g++", "as", "ld"})
    programs.push_back(find_program(name).value_or(""));
  for (const fs::path& program : programs)
    identity += fmt::format("\n{} {}", program.string(), rough_state(program));
  if (is_script(found.host_compiler)) return identity + whole_environment();
  for (const char* variable : {"CPATH",
                               "CPLUS_INCLUDE_PATH",
                               "C_INCLUDE_PATH",
                               "LIBRARY_PATH",
                               "COMPILER_PATH",
                               "GCC_EXEC_PREFIX",
                               "CCC_OVERRIDE_OPTIONS",
                               "NVCC_PREPEND_FLAGS",
                               "NVCC_APPEND_FLAGS",
                               "NVCC_CCBIN",
                               "INCLUDES",
                               "SYSTEM_INCLUDES",
                               "LIBRARIES",
                               "CUDAFE_FLAGS",
                               "OPENCC_FLAGS",
                               "PTXAS_FLAGS",
                               "NVLINK_FLAGS",
                               "SOURCE_DATE_EPOCH",
                               "LD_RUN_PATH",
                               "LD_LIBRARY_PATH",
                               "LD_PRELOAD"}) {
    identity += '\n' + environment_variable(variable);
  }
  return identity;
}

}  // namespace

Toolchain find_toolchain(const fs::path& named_toolkit) {
  Toolchain found;
  const std::string named_compiler = environment_variable("CXX");
  for (const std::string& name : named_compiler.empty()
                                     ? std::vector<std::string>{"c++", "g++", "clang++"}
                                     : std::vector{named_compiler}) {
    if (const auto path = find_program(name)) {
      found.host_compiler = *path;
      const std::string version = run_program({*path, "--version"}).output;
      found.host_version = version.substr(0, version.find('\n'));
      break;
    }
  }
  found.toolkit = toolkit_folder(named_toolkit);
  if (fs::exists(found.toolkit / "include/cuda_fp16.h"))
    found.cuda_include = found.toolkit / "include";
  found.nvcc = find_program(found.toolkit / "bin/nvcc").value_or("");
  found.nvrtc = find_nvrtc(found.toolkit);
  ask_toolkit_version(found);
  found.identity = identity_of(found);
  return found;
}

std::vector<std::string> installation_folders(const Toolchain& toolchain) {
  std::vector<std::string> folders{toolchain.toolkit};
  for (const fs::path& compiler : {toolchain.host_compiler, find_program("gcc").value_or("")}) {
    std::error_code absent;
    const fs::path prefix = fs::canonical(compiler, absent).parent_path().parent_path();
    // A script that wraps the compiler may lie among the user's files.
    for (const char* sign : {"lib/gcc", "lib64/gcc", "lib/clang"}) {
      if (!prefix.empty() && fs::exists(prefix / sign, absent)) folders.push_back(prefix);
    }
  }
  return folders;
}

std::string processor_identity() {
  unsigned model = 0;
#ifdef __x86_64__
  unsigned unused = 0;
  __get_cpuid(1, &model, &unused, &unused, &unused);
#endif
  return fmt::format("{} {} {}", model, getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

bool compiles_for(const Toolchain& toolchain, Arch arch) {
  constexpr int first_release_with_families = 1209;
  if (arch.suffix == 'f' && toolchain.toolkit_release < first_release_with_families) return false;
  const std::vector<int>& known = toolchain.capabilities;
  return known.empty() || std::find(known.begin(), known.end(), arch.capability) != known.end();
}

}  // namespace convcheck
