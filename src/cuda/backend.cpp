#include "cuda/backend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cases/arch.hpp"
#include "cuda/driver.hpp"
#include "cuda/jit.hpp"
#include "cuda/module.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

// With no GPU to ask, subjects are compiled for this one.
constexpr int assumed_capability = 90;
// The driver compiles in parallel only across processes, but each one costs a context.
constexpr size_t most_workers_for_a_gpu = 8;

// From here on, headers use some instructions only when they are built for a target such as
// sm_100a.
constexpr int first_blackwell = 100;

struct ArchChoice {
  Arch arch;
  std::optional<Obstacle> obstacle;
};

int capability_of(const DeviceEntry& gpu) {
  return gpu.unusable.empty() ? parse_arch(gpu.architecture).value().capability
                              : assumed_capability;
}

// The first that the toolkit knows, or else the first.
Arch first_known(const std::vector<Arch>& choices, const Toolchain& toolchain) {
  const auto known =
      std::ranges::find_if(choices, [&](Arch one) { return compiles_for(toolchain, one); });
  return known != choices.end() ? *known : choices.front();
}

ArchChoice choose_arch(const TargetRequest& request) {
  const std::vector<Arch>& needs = request.needs;
  const DeviceEntry& gpu = request.device;
  const int capability = capability_of(gpu);
  std::vector<Arch> met = needs;
  std::erase_if(met, [&](Arch one) { return !runs_on(one, capability); });
  if (!needs.empty() && met.empty()) {
    std::vector<std::string> names(needs.size());
    std::ranges::transform(needs, names.begin(), arch_name);
    return {first_known(needs, request.toolchain),
            Obstacle{Reason::needs_arch, fmt::format("needs {}; this GPU is {}",
                                                     fmt::join(names, " or "), gpu.architecture)}};
  }
  const Arch least = met.empty() ? Arch{} : first_known(met, request.toolchain);
  if (least.suffix != 0) return {least};
  // PTX for an older GPU also runs on one that the toolkit does not know yet.
  for (int older = capability; request.load == Load::ptx && older >= least.capability; --older) {
    if (compiles_for(request.toolchain, {older})) return {{older}};
  }
  return {{capability}};
}

bool is_built_by_nvcc(const TargetRequest& request) {
  const Compiler asked = request.code.compiler;
  const bool is_users =
      !request.subject_case.built_in && has_own_code(request.subject_case.subject);
  // conda's cuda-nvcc comes without NVRTC.
  const bool has_only_nvcc = request.toolchain.nvrtc.empty() && !request.toolchain.nvcc.empty();
  if (has_only_nvcc && !(is_users && asked == Compiler::nvrtc)) return true;
  return asked == Compiler::automatic ? is_users_body(request.subject_case)
                                      : asked == Compiler::nvcc;
}

std::optional<Obstacle> missing_tool(const TargetRequest& request, bool by_nvcc, Arch arch) {
  const Toolchain& toolchain = request.toolchain;
  if ((by_nvcc ? toolchain.nvcc : toolchain.nvrtc).empty())
    return missing_from_toolkit(by_nvcc ? "nvcc" : "NVRTC", toolchain);
  if (by_nvcc && toolchain.host_compiler.empty())
    return Obstacle{Reason::no_compiler,
                    "nvcc needs a C++ compiler, and none was found; install g++"};
  const std::string& header =
      by_nvcc ? toolchain.header_missing_on_host : toolchain.header_missing_in_nvrtc;
  if ((by_nvcc || request.code.needs_toolkit) && !header.empty())
    return missing_from_toolkit(header, toolchain);
  if (compiles_for(toolchain, arch)) return std::nullopt;
  return Obstacle{Reason::no_compiler, fmt::format("CUDA {} does not compile for {}",
                                                   toolchain.toolkit_version, arch_name(arch))};
}

class CudaBackend : public Backend {
 public:
  BackendTraits traits() const override {
    return {.has_driver = true,
            .isolates_modules = true,
            .sweep_limit_seconds = 120,
            .array_self_test = "kernel"};
  }

  std::vector<DeviceEntry> discover(const Toolchain& /*toolchain*/) const override {
    return find_gpus();
  }

  // Device code is not linked, so the .cu file comes first in the module, where no other header can
  // alter it. The other files are host code.
  Code code_for(Code code) const override {
    for (const std::string& file : code.sources) {
      if (source_language(file) == Language::cuda)
        code.include.insert(code.include.begin(), code.include_dirs.front() / file);
    }
    code.sources.clear();
    code.link.clear();
    return code;
  }

  TargetChoice choose_target(const TargetRequest& request) const override {
    const auto [arch, obstacle] = choose_arch(request);
    const Toolchain& toolchain = request.toolchain;
    const bool by_nvcc = is_built_by_nvcc(request);
    if (const auto missing = missing_tool(request, by_nvcc, arch))
      return {.obstacle = obstacle ? obstacle : missing,
              .toolkit_is_too_old = !compiles_for(toolchain, arch)};
    // Inline PTX is only checked by assembling it, and no driver will do that for a row held back.
    const bool as_ptx = request.will_run && !obstacle && request.load == Load::ptx;
    const Target target{by_nvcc ? Builder::nvcc : Builder::nvrtc,
                        as_ptx ? Artifact::ptx : Artifact::cubin, arch};
    TargetChoice choice{target, obstacle};
    const Arch specific{capability_of(request.device), 'a'};
    if (arch.suffix == 0 && specific.capability >= first_blackwell &&
        compiles_for(toolchain, specific))
      choice.second_target = Target{target.builder, target.artifact, specific};
    return choice;
  }

  Target tool_target(Target subjects, const Toolchain& toolchain) const override {
    subjects.arch.suffix = 0;
    if (!toolchain.nvrtc.empty()) subjects.builder = Builder::nvrtc;
    return subjects;
  }

  size_t worker_count(const Workload& workload) const override {
    if (workload.is_interpreted) return 1;  // A framework takes much of a GPU's memory for itself.
    return std::clamp<size_t>(std::min(workload.cores / workload.devices, workload.modules / 3), 1,
                              most_workers_for_a_gpu);
  }

  void open(const DeviceEntry& device) const override { open_gpu(gpu_ordinal(device)); }

  std::unique_ptr<Module> load(const DeviceEntry& device, const std::filesystem::path& file,
                               Artifact artifact, const Code& /*code*/,
                               int /*cores*/) const override {
    const std::string built = read_file(file);
    return load_on_gpu(artifact == Artifact::ptx ? compile_in_driver(built, device) : built,
                       device);
  }
};

}  // namespace

const Backend& cuda_backend() {
  static const CudaBackend backend;
  return backend;
}

}  // namespace convcheck
