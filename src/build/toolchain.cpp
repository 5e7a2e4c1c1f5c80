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
#include "build/nvrtc.hpp"
#include "build/toolkit_layout.hpp"
#include "cases/arch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

std::string word_after(const std::string& text, std::string_view marker) {
  const size_t at = text.find(marker);
  if (at == std::string::npos) return {};
  const size_t start = at + marker.size();
  return text.substr(start, text.find_first_of(" \r\n", start) - start);
}

// Any text that names the targets, such as "sm_90".
void keep_capabilities_in(std::string text, std::vector<int>& capabilities) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == '\'' || letter == ','; }, ' ');
  std::vector<int> named;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const auto arch = parse_arch(word);
    if (arch && (capabilities.empty() || std::ranges::count(capabilities, arch->capability) != 0))
      named.push_back(arch->capability);
  }
  if (!named.empty()) capabilities = named;
}

// pip installs each part by itself, so they may be of different releases.
void add_part(std::string_view part, const std::string& version, Toolchain& found) {
  const int release = parse_release(version);
  if (release == 0) return;
  if (found.toolkit_version.empty()) {
    found.toolkit_version = version;
    found.toolkit_release = release;
  } else if (release != parse_release(found.toolkit_version)) {
    found.toolkit_version += fmt::format(" ({} {})", part, version);
    found.toolkit_release = std::min(found.toolkit_release, release);
  }
}

std::string version_of_program(const fs::path& program) {
  return word_after(run_program({program, "--version"}).output, ", V");
}

std::string version_of_headers(const ToolkitFiles& files) {
  const fs::path header = find_header(files, "cuda.h");
  if (header.empty()) return {};
  int number = 0;
  std::istringstream(word_after(read_file(header), "#define CUDA_VERSION ")) >> number;
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

void ask_toolkit_versions(const ToolkitFiles& files, Toolchain& found) {
  if (!files.nvcc.empty()) {
    add_part("nvcc", version_of_program(files.nvcc), found);
    keep_capabilities_in(run_program({files.nvcc, "--list-gpu-code"}).output, found.capabilities);
  }
  // It is slow to load, so it is asked only where nvcc cannot answer for it.
  const auto is_like_nvcc = [&] {
    const std::string version = word_after(nvrtc_builtins(files.nvrtc).filename(), ".so.");
    return found.toolkit_release != 0 && parse_release(version) == found.toolkit_release;
  };
  if (!files.nvrtc.empty() && !is_like_nvcc()) {
    const std::string answer = run_in_child([&] { print_nvrtc_targets(files.nvrtc); }).output;
    add_part("NVRTC", word_after(answer, "release "), found);
    keep_capabilities_in(answer, found.capabilities);
  }
  const int compilers_release = found.toolkit_release;
  add_part("headers", version_of_headers(files), found);
  const std::string ptxas = files.ptxas.empty() ? "" : version_of_program(files.ptxas);
  if (const int release = parse_release(ptxas); release != 0 && release != compilers_release) {
    found.other_ptxas = files.ptxas;
    found.other_ptxas_release = release;
    add_part("ptxas", ptxas, found);
    keep_capabilities_in(run_program({files.ptxas, "--help"}).output, found.capabilities);
  }
}

std::string first_missing(const ToolkitFiles& files, std::initializer_list<const char*> headers) {
  const auto* missing = std::ranges::find_if(
      headers, [&](const char* name) { return find_header(files, name).empty(); });
  return missing == headers.end() ? "" : *missing;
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
  std::vector<fs::path> programs{found.host_compiler,
                                 found.nvcc,
                                 found.nvrtc,
                                 found.other_ptxas,
                                 found.nvcc.parent_path() / "ptxas",
                                 found.nvcc.parent_path() / "../nvvm/bin/cicc"};
  programs.insert(programs.end(), found.cuda_include.begin(), found.cuda_include.end());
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
  const ToolkitFiles files = find_toolkit_files(found.toolkit);
  found.nvcc = files.nvcc;
  found.nvrtc = files.nvrtc;
  found.cuda_include = files.include;
  found.header_missing_in_nvrtc = first_missing(files, {"cuda_fp16.h"});
  found.header_missing_on_host =
      first_missing(files, {"cuda_fp16.h", "crt/host_defines.h", "nv/target"});
  ask_toolkit_versions(files, found);
  found.identity = identity_of(found);
  return found;
}

std::vector<std::string> installation_folders(const Toolchain& toolchain) {
  std::vector<std::string> folders{toolchain.toolkit};
  folders.insert(folders.end(), toolchain.cuda_include.begin(), toolchain.cuda_include.end());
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

bool blames_the_toolkit(std::string_view message) {
  return std::ranges::any_of(
      std::array{"unsupported GNU version", "unsupported clang version",
                 "requires PTX ISA .version", "Unsupported .version"},
      [&](const char* words) { return message.find(words) != std::string_view::npos; });
}

bool compiles_for(const Toolchain& toolchain, Arch arch) {
  constexpr int first_release_with_families = 1209;
  if (arch.suffix == 'f' && toolchain.toolkit_release < first_release_with_families) return false;
  const std::vector<int>& known = toolchain.capabilities;
  return known.empty() || std::find(known.begin(), known.end(), arch.capability) != known.end();
}

}  // namespace convcheck
