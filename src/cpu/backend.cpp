#include "cpu/backend.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "build/libraries.hpp"
#include "cpu/module.hpp"

namespace convcheck {
namespace {

DeviceEntry describe_cpu(const Toolchain& toolchain) {
  utsname system{};
  uname(&system);
  DeviceEntry cpu{.id = "cpu",
                  .kind = DeviceKind::cpu,
                  .model = system.machine,
                  .architecture = system.machine,
                  .compiler = toolchain.host_version};
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) {
      cpu.model = line.substr(line.find(": ") + 2);
      break;
    }
  }
  return cpu;
}

// Headers and flags that also serve for PTX were written for nvcc, and so were .cu files.
bool is_written_for_nvcc(const Case& subject_case, const Code& code) {
  const bool serves_for_ptx =
      !(code.include.empty() && code.flags.empty()) &&
      std::ranges::any_of(subject_case.on, [](DeviceKind on) { return traits_of(on).runs_ptx; });
  return is_users_body(subject_case) &&
         (serves_for_ptx || std::ranges::count(code.sources, Language::cuda, source_language) != 0);
}

class CpuBackend : public Backend {
 public:
  BackendTraits traits() const override {
    return {.takes_a_core = true, .sweep_limit_seconds = 3600, .array_self_test = "numpy"};
  }

  std::vector<DeviceEntry> discover(const Toolchain& toolchain) const override {
    return {describe_cpu(toolchain)};
  }

  TargetChoice choose_target(const TargetRequest& request) const override {
    const Toolchain& toolchain = request.toolchain;
    const Code& code = request.code;
    if (toolchain.host_compiler.empty()) {
      return {.obstacle = Obstacle{Reason::no_compiler,
                                   "no C++ compiler was found; install g++, or name one in CXX"}};
    }
    if (code.needs_toolkit && !toolchain.header_missing_on_host.empty())
      return {.obstacle = missing_from_toolkit(toolchain.header_missing_on_host, toolchain)};
    const bool wants_nvcc = code.compiler == Compiler::automatic
                                ? is_written_for_nvcc(request.subject_case, code)
                                : code.compiler == Compiler::nvcc;
    return {Target{wants_nvcc && !toolchain.nvcc.empty() ? Builder::nvcc : Builder::host,
                   Artifact::shared_object}};
  }

  Target tool_target(Target /*subjects*/, const Toolchain& /*toolchain*/) const override {
    return {Builder::host, Artifact::shared_object};
  }

  // A sweep uses every core by itself.
  size_t worker_count(const Workload& workload) const override {
    return workload.has_sweeps ? 1 : workload.cores;
  }

  std::unique_ptr<Module> load(const DeviceEntry& /*device*/, const std::filesystem::path& file,
                               Artifact /*artifact*/, const Code& code, int cores) const override {
    std::unique_ptr<Module> module;
    load_with_libraries(code, [&] { module = load_on_cpu(file, cores); });
    return module;
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace convcheck
