#include "plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "cases/arch.hpp"
#include "plan/self_test.hpp"

namespace convcheck {
namespace {

constexpr size_t most_jobs_in_a_module = 32;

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
  kind += fmt::format(" {} {}", job.subject_case->rule.index(), takes_arrays(subject));
  if (const ArraySubject* array = arrays_of(subject))
    return kind + (is_interpreted(job) ? "" : array->path.string());
  if (is_users_body(*job.subject_case) && !keeps_to_itself(job.code.body))
    return kind + job.row.case_id;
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

Plan make_plan(const RunContext& context, std::vector<DeviceEntry> devices) {
  Plan plan{std::move(devices)};
  // The CPU comes last: of two like modules another device's is built first, and runs meanwhile.
  for (size_t index = plan.devices.size(); index-- > 0;) {
    const DeviceEntry& device = plan.devices[index];
    std::vector<Job> jobs;
    for (const Case* subject_case : context.cases) {
      const std::vector<DeviceKind>& on = subject_case->on;
      if (std::find(on.begin(), on.end(), device.kind) != on.end()) {
        jobs.push_back(make_job(*subject_case, index, device, context));
        if (!jobs.back().second_target) continue;
        Job twin = jobs.back();
        std::swap(twin.target, twin.second_target);
        jobs.push_back(std::move(twin));
      }
    }
    std::ranges::move(self_tests_for(jobs, index, device, context), std::back_inserter(plan.jobs));
    std::move(jobs.begin(), jobs.end(), std::back_inserter(plan.jobs));
  }
  group_into_modules(plan, context.options.jobs);
  put_longest_first(plan);
  return plan;
}

}  // namespace convcheck
