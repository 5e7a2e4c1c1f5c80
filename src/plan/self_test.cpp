#include "plan/self_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "case_files/load.hpp"
#include "kernel/image.hpp"
#include "plan/devices.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace convcheck {

std::vector<Case> load_self_tests(const std::filesystem::path& scratch) {
  std::vector<Case> cases = load_embedded_cases("kernels/self_test.json");
  for (Case& one : cases) {
    if (auto* function = std::get_if<PythonSubject>(&one.subject.kind))
      function->path = scratch / function->file;
  }
  return cases;
}

void unpack_self_test(const Case& self_test) {
  if (const auto* function = as<PythonSubject>(self_test.subject))
    replace_file(function->path, resource("kernels/" + function->file), Durability::best_effort);
}

std::vector<Job> self_tests_for(const std::vector<Job>& jobs, size_t index,
                                const DeviceEntry& device, const RunContext& context) {
  using Test = std::pair<const Case*, Compiler>;
  const auto named = [&](std::string_view sweep, std::string_view subject) {
    return &*std::ranges::find(context.self_tests, fmt::format("{}/{}", sweep, subject), &Case::id);
  };
  const std::string_view in_arrays = backend_for(device.kind).traits().array_self_test;
  std::set<Test> tests;
  std::set<Compiler> compilers;
  for (const Job& job : jobs) {
    if (!can_run(job)) continue;
    const Target& target = job.target.value();
    const Subject& subject = job.subject_case->subject;
    const Compiler compiler =
        target.builder == Builder::nvcc ? Compiler::nvcc : Compiler::automatic;
    compilers.insert(compiler);
    const auto* kernel = as<KernelSubject>(subject);
    if (kernel != nullptr && !job.subject_case->built_in && needs_nvcc(*kernel, target.artifact))
      compilers.insert(Compiler::nvcc);
    if (is_swept(job))
      tests.emplace(named(job.spec->sweep_name(), takes_arrays(subject) ? in_arrays : "body"),
                    compiler);
  }
  for (const Compiler compiler : compilers) {
    if (std::ranges::count(tests, compiler, &Test::second) == 0)
      tests.emplace(named("each_lane", "body"), compiler);
  }
  std::vector<Job> planned;
  for (const auto& [test, compiler] : tests) {
    Job job = make_job(*test, index, device, context, compiler);
    job.level = InputLevel::exhaustive;
    job.request = {.only_swept_calls = u64{1} << (block_rule(*test) != nullptr ? 14 : 20)};
    job.is_self_test = true;
    job.second_target.reset();
    if (!context.passed_self_tests.contains(name_of_self_test(job)))
      planned.push_back(std::move(job));
  }
  return planned;
}

SelfTestName name_of_self_test(const Job& job) {
  return {job.row.device, job.row.case_id, job.code.compiler};
}

void withdraw_passes(const Row& self_test, std::vector<Row>& rows) {
  const std::string cause =
      self_test.findings.empty() ? self_test.message : self_test.findings.back().message;
  for (Row& row : rows) {
    if (row.device != self_test.device || (row.status != Status::pass && !row.known)) continue;
    row = {
        .case_id = row.case_id,
        .case_digest = row.case_digest,
        .device = row.device,
        .reason = Reason::self_test_failed,
        .message = "the faults planted on this device were not found as they should be: " + cause,
        .subject = row.subject};
  }
}

}  // namespace convcheck
