#include "build/toolkit_layout.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

#ifdef __aarch64__
constexpr std::array target_folders{"targets/sbsa-linux", "targets/aarch64-linux"};
constexpr const char* debian_libraries = "lib/aarch64-linux-gnu";
#else
constexpr std::array target_folders{"targets/x86_64-linux"};
constexpr const char* debian_libraries = "lib/x86_64-linux-gnu";
#endif

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

// The last in the alphabet, which is the newest, comes first.
Folders entries_like(const fs::path& folder, const char* glob) {
  Folders found;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (fnmatch(glob, entry.path().filename().c_str(), 0) == 0) found.push_back(entry.path());
  }
  std::ranges::sort(found, std::greater{});
  return found;
}

// Each root may have a bin, an include and a lib.
ToolkitFiles files_under(const Folders& roots) {
  ToolkitFiles files;
  for (const fs::path& root : roots) {
    if (files.nvcc.empty()) files.nvcc = find_program(root / "bin/nvcc").value_or("");
    if (files.ptxas.empty()) files.ptxas = find_program(root / "bin/ptxas").value_or("");
    for (const char* folder : {"lib64", "lib", debian_libraries}) {
      for (const char* name : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
        if (files.nvrtc.empty() && is_there(root / folder / name))
          files.nvrtc = fs::canonical(root / folder / name);
      }
    }
    // A conda prefix's own include folder holds every other package's headers.
    const fs::path include = root / "include";
    const auto is_same = [&](const fs::path& other) { return fs::equivalent(other, include); };
    const bool has_cuda =
        std::ranges::any_of(std::array{"cuda.h", "cuda_fp16.h", "crt", "nv", "cccl"},
                            [&](const char* sign) { return is_there(include / sign); });
    if (has_cuda && std::ranges::none_of(files.include, is_same)) files.include.push_back(include);
  }
  for (const fs::path& include : Folders(files.include)) {
    if (is_there(include / "cccl")) files.include.push_back(include / "cccl");
  }
  return files;
}

bool has_a_compiler(const ToolkitFiles& files) {
  return !files.nvcc.empty() || !files.nvrtc.empty();
}

// ccache and other wrappers stand on PATH under nvcc's name, and pass this question on.
fs::path folder_that_nvcc_reports(const fs::path& nvcc) {
  constexpr std::string_view marker = "_HERE_=";
  const std::string steps = run_program({nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"}).output;
  const size_t at = steps.find(marker);
  if (at == std::string::npos) return {};
  const size_t start = at + marker.size();
  return fs::absolute(steps.substr(start, steps.find('\n', start) - start)).parent_path();
}

}  // namespace

ToolkitFiles find_toolkit_files(const fs::path& folder) {
  Folders roots{folder};
  for (const char* target : target_folders) roots.push_back(folder / target);
  ToolkitFiles own = files_under(roots);
  const fs::path real = fs::weakly_canonical(folder / "bin").parent_path();
  const bool is_one_package =
      real.filename().native().starts_with("cuda_") && real.parent_path().filename() == "nvidia";
  if (has_a_compiler(own) && !is_one_package) return own;

  Folders from_pip{is_one_package ? real.parent_path() : folder, folder / "nvidia"};
  for (const fs::path& python : entries_like(folder / "lib", "python3*"))
    from_pip.push_back(python / "site-packages/nvidia");
  for (const fs::path& nvidia : from_pip) {
    // From CUDA 13 on, pip's packages share one folder. Before that, each has its own.
    for (const fs::path& shared :
         is_one_package ? Folders{} : entries_like(nvidia, "cu[1-9][0-9]")) {
      if (ToolkitFiles files = files_under({shared}); has_a_compiler(files)) return files;
    }
    if (ToolkitFiles files = files_under(entries_like(nvidia, "cuda_*")); has_a_compiler(files))
      return files;
  }
  return own;
}

fs::path toolkit_on_path() {
  const std::optional<fs::path> nvcc = find_program("nvcc");
  if (!nvcc) return {};
  const fs::path real = fs::canonical(*nvcc);
  fs::path folder = real.parent_path().parent_path();
  if (real.filename() == "nvcc" && !find_toolkit_files(folder).include.empty()) return folder;
  const fs::path reported = folder_that_nvcc_reports(*nvcc);
  return reported.empty() ? folder : reported;
}

fs::path toolkit_folder(const fs::path& named) {
  if (!named.empty()) return fs::absolute(named);
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string folder = environment_variable(variable); !folder.empty())
      return fs::absolute(folder);
  }
  if (fs::path folder = toolkit_on_path(); !folder.empty()) return folder;
  fs::path usual = "/usr/local/cuda";
  for (const std::string& folder : {usual.string(), environment_variable("VIRTUAL_ENV"),
                                    environment_variable("CONDA_PREFIX")}) {
    if (!folder.empty() && has_a_compiler(find_toolkit_files(folder))) return folder;
  }
  return usual;
}

fs::path find_header(const ToolkitFiles& files, const std::string& name) {
  for (const fs::path& folder : files.include) {
    if (is_there(folder / name)) return folder / name;
  }
  return {};
}

fs::path nvrtc_builtins(const fs::path& nvrtc) {
  const std::string name = nvrtc.filename();
  // A system's folder may hold several releases, but there each NVRTC has a full name.
  for (const fs::path& builtins : entries_like(nvrtc.parent_path(), "libnvrtc-builtins.so.*.*")) {
    const std::string own = builtins.filename();
    const std::string version = own.substr(own.find(".so."));
    const std::string wanted = name.substr(name.find(".so"));
    if (version.starts_with(wanted) || wanted.starts_with(version + '.')) return builtins;
  }
  return {};
}

}  // namespace convcheck
