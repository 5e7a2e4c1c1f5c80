#include "run/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "arrays/kernel_image.hpp"
#include "blocks/spec.hpp"
#include "cases/arch.hpp"
#include "cases/stock.hpp"
#include "elementwise/spec.hpp"
#include "judge/known_failures.hpp"
#include "run/self_test.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

// With no GPU to ask, subjects are compiled for this one.
constexpr int assumed_capability = 90;
constexpr size_t most_jobs_in_a_module = 32;

// The first reason found is the one given.
void hold_back(Job& job, Reason reason, std::string message) {
  if (!can_run(job)) return;
  job.row.reason = reason;
  job.row.message = std::move(message);
}

std::string missing_from_toolkit(std::string_view part, const Toolchain& toolchain) {
  return fmt::format("{} was not found in {}; install the CUDA toolkit, or name it with --toolkit",
                     part, toolchain.toolkit.string());
}

// Code that names no file is compiled without its folders, so cases of many files can share a
// module, and none depends on what lies beside another.
bool names_a_file(const Code& code) {
  const std::string text = code.preamble + code.body;
  return !code.include.empty() || !code.flags.empty() || !code.sources.empty() ||
         !code.link.empty() ||
         std::ranges::any_of(
             std::array{"include", "import", "embed", "incbin"},
             [&](const char* word) { return text.find(word) != std::string::npos; });
}

// Device code is not linked, so the .cu file comes first in the module, where no other header can
// alter it. The other files are host code.
void include_device_source(Code& code) {
  for (const std::string& file : code.sources) {
    if (source_language(file) == Language::cuda)
      code.include.insert(code.include.begin(), code.include_dirs.front() / file);
  }
  code.sources.clear();
  code.link.clear();
}

// Returns the architectures that the subject needs, or nothing if there is no subject.
std::optional<std::vector<Arch>> choose_subject(Job& job, DeviceKind kind,
                                                const Toolchain& toolchain) {
  const Case& subject_case = *job.subject_case;
  const Subject& subject = subject_case.subject;
  if (takes_arrays(subject)) {  // Its module holds only the checker, and none of its code.
    job.code.include_dirs = {embedded_root};
    job.row.subject = subject.array.file + ':' + subject.array.name;
    return subject_case.arch;
  }
  if (subject.kind != SubjectKind::stock) {
    job.code = subject.code;
    if (kind == DeviceKind::cuda) include_device_source(job.code);
    if (!names_a_file(job.code)) job.code.include_dirs.clear();
    job.row.subject = subject.kind == SubjectKind::ptx ? subject.ptx : "body";
    return subject_case.arch;
  }
  if (subject_case.block) {
    hold_back(job, Reason::no_subject,
              R"(no stock routine converts a block; give the case a "subject")");
    return std::nullopt;
  }
  std::optional<Stock> stock =
      find_stock(subject_case.contract, kind, !toolchain.cuda_include.empty());
  if (!stock) stock = find_stock(subject_case.contract, kind, true);  // To say what is missing.
  if (!stock) {
    hold_back(
        job, Reason::no_subject,
        fmt::format(
            "the {} has no routine of its own for these formats and modes; give the case one, "
            "as in \"subject\": {{\"include\": [\"cast.cuh\"], \"body\": \"my_cast(src, dst);\"}}",
            kind == DeviceKind::cpu ? "host" : "toolkit"));
    return std::nullopt;
  }
  job.code = std::move(stock->code);
  job.row.subject = stock->name;
  if (can_run(job)) job.row.message = stock->remark;
  return subject_case.arch.empty() ? stock->arch : subject_case.arch;
}

void aim_at_cpu(Job& job, const Toolchain& toolchain) {
  const Code& code = job.code;
  const std::vector<DeviceKind>& on = job.subject_case->on;
  // Headers and flags that also serve on a GPU were written for nvcc.
  const bool serves_a_gpu = !(code.include.empty() && code.flags.empty()) &&
                            std::find(on.begin(), on.end(), DeviceKind::cuda) != on.end();
  const bool written_for_nvcc =
      code.compiler == Compiler::automatic && is_users_body(job) &&
      (serves_a_gpu || std::ranges::count(code.sources, Language::cuda, source_language) != 0);
  const bool has_nvcc = !toolchain.nvcc.empty();
  if (toolchain.host_compiler.empty()) {
    return hold_back(job, Reason::no_compiler,
                     "no C++ compiler was found; install g++, or name one in CXX");
  }
  if (code.needs_toolkit && toolchain.cuda_include.empty()) {
    return hold_back(job, Reason::no_compiler, missing_from_toolkit("cuda_fp16.h", toolchain));
  }
  const bool by_nvcc = has_nvcc && (written_for_nvcc || code.compiler == Compiler::nvcc);
  job.target = {by_nvcc ? Builder::nvcc : Builder::host, Artifact::shared_object};
}

Arch choose_arch(Job& job, const std::vector<Arch>& needs, const DeviceEntry& gpu,
                 const Setting& setting) {
  const int capability =
      gpu.unusable.empty() ? parse_arch(gpu.architecture).value().capability : assumed_capability;
  const auto met = std::find_if(needs.begin(), needs.end(),
                                [&](Arch arch) { return runs_on(arch, capability); });
  if (!needs.empty() && met == needs.end()) {
    std::vector<std::string> names(needs.size());
    std::transform(needs.begin(), needs.end(), names.begin(), arch_name);
    hold_back(job, Reason::needs_arch,
              fmt::format("needs {}; this GPU is {}", fmt::join(names, " or "), gpu.architecture));
    return needs.front();
  }
  if (met != needs.end() && met->suffix != 0) return *met;
  // PTX for an older GPU also runs on one that the toolkit does not know yet.
  const int least = met == needs.end() ? 0 : met->capability;
  for (int older = capability; setting.options.asked.load == Load::ptx && older >= least; --older) {
    if (compiles_for(setting.toolchain, {older})) return {older};
  }
  return {capability};
}

void aim_at_gpu(Job& job, const std::vector<Arch>& needs, const DeviceEntry& gpu,
                const Setting& setting) {
  const Toolchain& toolchain = setting.toolchain;
  const Arch arch = choose_arch(job, needs, gpu, setting);
  const bool by_nvcc = job.code.compiler == Compiler::automatic
                           ? is_users_body(job)
                           : job.code.compiler == Compiler::nvcc;
  if ((by_nvcc ? toolchain.nvcc : toolchain.nvrtc).empty()) {
    return hold_back(job, Reason::no_compiler,
                     missing_from_toolkit(by_nvcc ? "nvcc" : "NVRTC", toolchain));
  }
  if (by_nvcc && toolchain.host_compiler.empty()) {
    return hold_back(job, Reason::no_compiler,
                     "nvcc needs a C++ compiler, and none was found; install g++");
  }
  if (job.code.needs_toolkit && toolchain.cuda_include.empty()) {
    return hold_back(job, Reason::no_compiler, missing_from_toolkit("cuda_fp16.h", toolchain));
  }
  if (!compiles_for(toolchain, arch)) {
    return hold_back(
        job, Reason::no_compiler,
        fmt::format("CUDA {} does not compile for {}", toolchain.toolkit_version, arch_name(arch)));
  }
  // Inline PTX is only checked by assembling it, and no driver will do that for a row held back.
  const bool as_ptx = can_run(job) && setting.options.asked.load == Load::ptx;
  job.target = {by_nvcc ? Builder::nvcc : Builder::nvrtc, as_ptx ? Artifact::ptx : Artifact::cubin,
                arch};
}

// What a kernel or a Python function needs besides its checker.
void find_array_tools(Job& job, const Setting& setting) {
  const Toolchain& toolchain = setting.toolchain;
  if (is_python(job)) {
    if (!find_python(setting.options)) {
      hold_back(job, Reason::no_framework,
                fmt::format("{} was not found; name an interpreter with --python",
                            setting.options.python.empty() ? "python3" : setting.options.python));
    }
    if (!can_run(job)) job.target.reset();
  } else if (job.target && needs_nvcc(job.subject_case->subject.array, job.target->artifact) &&
             (toolchain.nvcc.empty() || toolchain.host_compiler.empty())) {
    hold_back(job, Reason::no_compiler,
              missing_from_toolkit("nvcc, with a C++ compiler,", toolchain));
    job.target.reset();
  }
}

// A CPU takes seconds for a sweep that a GPU does in milliseconds. That is too long for the
// catalogue's hundreds of cases, and for Python, which takes minutes.
InputLevel automatic_level(const Case& subject_case, const DeviceEntry& device) {
  const bool is_slow = subject_case.built_in || subject_case.subject.kind == SubjectKind::python;
  return device.kind == DeviceKind::cpu && is_slow ? InputLevel::quick : InputLevel::exhaustive;
}

Job make_job(const Case& subject_case, size_t index, const DeviceEntry& device,
             const Setting& setting, std::optional<Compiler> compiler = {}) {
  const Request& asked = setting.options.asked;
  Job job{
      &subject_case, index,
      asked.inputs == InputLevel::automatic ? automatic_level(subject_case, device) : asked.inputs,
      subject_case.block ? blocks::block_spec(subject_case) : elementwise_spec(subject_case)};
  const std::vector<KnownFailure> known = known_failures_on(subject_case, device, asked.load);
  job.request = {.level = job.level,
                 .sweeps_if_wrong = job.level == InputLevel::quick &&
                                    std::ranges::any_of(known, is_pinned_only_for_a_sweep),
                 .expects_to_stop = std::ranges::any_of(known, stops_its_row)};
  job.row.case_id = subject_case.id;
  job.row.device = device.id;
  if (!device.unusable.empty()) hold_back(job, Reason::no_device, device.unusable);
  const auto needs = choose_subject(job, device.kind, setting.toolchain);
  job.code.compiler = compiler.value_or(job.code.compiler);
  const int release = std::max(job.code.min_toolkit, subject_case.subject.code.min_toolkit);
  if (setting.toolchain.toolkit_release < release) {
    hold_back(job, Reason::no_compiler,
              missing_from_toolkit(fmt::format("CUDA {} or later", release_name(release)),
                                   setting.toolchain));
    return job;
  }
  if (needs && device.kind == DeviceKind::cpu) aim_at_cpu(job, setting.toolchain);
  if (needs && device.kind == DeviceKind::cuda) aim_at_gpu(job, *needs, device, setting);
  if (takes_arrays(subject_case.subject)) find_array_tools(job, setting);
  return job;
}

// A directive would reach the bodies after it, and so would text outside the body's braces.
bool keeps_to_itself(const std::string& body) {
  int depth = 0;
  for (const char letter : body) {
    depth += letter == '{' ? 1 : letter == '}' ? -1 : 0;
    if (depth < 0) return false;
  }
  static const std::regex leak(
      R"((#|%:)\s*(?!pragma\s+(GCC\s+)?unroll)\S|_Pragma|__COUNTER__|/\*|\.inc(bin|lude))");
  return depth == 0 && !std::regex_search(body, leak);
}

// Equal for jobs that may share a module.
std::string module_kind(const Job& job) {
  const Target& target = job.target.value();
  std::string kind = fmt::format("{} {} {} {} {} {}", job.device, static_cast<int>(target.builder),
                                 static_cast<int>(target.artifact), arch_name(target.arch),
                                 can_run(job), job.is_self_test);
  const auto add = [&](const auto& parts) {
    for (const auto& part : parts) (kind += '\0') += part;
    kind += '\1';
  };
  const Subject& subject = job.subject_case->subject;
  if (job.subject_case->block) kind += " blocks";
  if (takes_arrays(subject))
    return kind + (is_python(job) ? " python" : subject.array.path.string());
  if (is_users_body(job) && !keeps_to_itself(job.code.body)) return kind + job.row.case_id;
  add(job.code.include);
  add(job.code.flags);
  add(job.code.sources);
  add(job.code.link);
  add(job.code.include_dirs);
  return kind + job.code.preamble;
}

void group_into_modules(Plan& plan, int workers) {
  std::map<std::string, size_t> group_of;
  std::vector<std::vector<size_t>> groups;
  for (size_t job = 0; job < plan.jobs.size(); ++job) {
    if (!plan.jobs[job].target) continue;
    const auto [entry, is_new] = group_of.try_emplace(module_kind(plan.jobs[job]), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(job);
  }
  // Small runs are cut finer, to keep the cores busy. nvcc's start-up is too dear for that.
  const size_t fair_share =
      std::clamp<size_t>(plan.jobs.size() / static_cast<size_t>(workers), 4, most_jobs_in_a_module);
  for (const std::vector<size_t>& group : groups) {
    const bool by_nvcc = plan.jobs[group.front()].target.value().builder == Builder::nvcc;
    const size_t parts = (group.size() - 1) / (by_nvcc ? most_jobs_in_a_module : fair_share) + 1;
    for (size_t part = 0; part < parts; ++part) {
      const auto boundary = [&](size_t n) {
        return group.begin() + static_cast<std::ptrdiff_t>(group.size() * n / parts);
      };
      plan.modules.emplace_back(boundary(part), boundary(part + 1));
    }
  }
}

// Roughly in proportion to the time that building and running the job takes.
int effort(const Job& job) {
  const Contract& contract = job.subject_case->contract;
  const int in_a_lane = contract.random == RandomLayout::none ? 1 : 4;
  // Each of hundreds of shapes waits for its turn on the device.
  constexpr int of_arrays = 1 << 11;
  if (can_run(job) && takes_arrays(job.subject_case->subject)) return of_arrays;
  return can_run(job) ? contract.lane_count * in_a_lane * (is_swept(job) ? 8 : 1) : 1;
}

// So that a run does not end on one long module while every other worker is idle.
void put_longest_first(Plan& plan) {
  std::ranges::stable_sort(plan.modules, std::greater{}, [&](const std::vector<size_t>& jobs) {
    int sum = 0;
    for (const size_t job : jobs) sum += effort(plan.jobs[job]);
    return sum;
  });
}

}  // namespace

std::optional<std::filesystem::path> find_python(const RunOptions& options) {
  return find_program(options.python.empty() ? "python3" : options.python);
}

bool is_swept(const Job& job) {
  return (job.level == InputLevel::exhaustive || job.request.sweeps_if_wrong) &&
         !job.spec->sweep_name().empty();
}

Plan make_plan(const Setting& setting, std::vector<DeviceEntry> devices) {
  Plan plan{std::move(devices)};
  // GPUs first: of two like modules theirs is built first, and they work while the CPU does.
  for (size_t index = plan.devices.size(); index-- > 0;) {
    const DeviceEntry& device = plan.devices[index];
    std::vector<Job> jobs;
    for (const Case* subject_case : setting.cases) {
      const std::vector<DeviceKind>& on = subject_case->on;
      if (std::find(on.begin(), on.end(), device.kind) != on.end()) {
        jobs.push_back(make_job(*subject_case, index, device, setting));
      }
    }
    for (const SelfTest& test : self_tests_for(jobs, device.kind, setting.self_tests)) {
      Job& job = plan.jobs.emplace_back(
          make_job(*test.subject_case, index, device, setting, test.compiler));
      job.level = InputLevel::exhaustive;
      job.request = {.only_swept_calls = u64{1} << (test.subject_case->block ? 14 : 20)};
      job.is_self_test = true;
    }
    std::move(jobs.begin(), jobs.end(), std::back_inserter(plan.jobs));
  }
  group_into_modules(plan, setting.options.jobs);
  put_longest_first(plan);
  return plan;
}

}  // namespace convcheck
