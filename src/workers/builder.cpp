#include "workers/builder.hpp"

#include <fmt/core.h>

#include "patterns/generated_code.hpp"
#include "plan/self_test.hpp"
#include "plan/subjects.hpp"
#include "support/files.hpp"
#include "workers/messages.hpp"

namespace convcheck {
namespace {

ModuleSubject module_subject(const Job& job) {
  const bool in_arrays = takes_arrays(job.subject_case->subject);
  ModuleSubject subject{job.subject_case, &job.code};
  std::vector<Entry>& entries = subject.entries;
  if (!in_arrays) entries.push_back(Entry::apply);
  if (!can_run(job)) return subject;
  if (is_swept(job)) {
    if (in_arrays) entries.push_back(Entry::fill);
    entries.push_back(Entry::sweep);
    std::ranges::copy(job.spec->sweep_entries(), std::back_inserter(entries));
  }
  if (!in_arrays && job.level != InputLevel::witnesses && job.request.only_swept_calls == 0) {
    entries.push_back(Entry::constants);
    subject.constants = job.spec->constants();
  }
  return subject;
}

// Takes a step of the build, and tells the scheduler which files went into it for these jobs. It
// does so for a step that fails too, since the failure may be a known one. A module of several jobs
// that fails is built again in halves, and those builds report for themselves.
class BuildSteps {
 public:
  BuildSteps(Channel& channel, const Plan& plan, CachedCompiler& compiler, bool reports_failures)
      : channel_(channel), plan_(plan), compiler_(compiler), reports_failures_(reports_failures) {}

  template <class Step>
  auto take(const std::vector<size_t>& jobs, Step step) {
    compiler_.take_inputs();
    try {
      auto result = step();
      report(jobs);
      return result;
    } catch (const BuildError&) {
      if (reports_failures_) report(jobs);
      throw;
    }
  }

 private:
  void report(std::vector<size_t> jobs) {
    std::erase_if(jobs, [&](size_t job) { return !compiles_users_code(plan_.jobs[job]); });
    if (jobs.empty()) return;
    send(channel_, {.tag = Tag::inputs, .jobs = jobs, .files = compiler_.take_inputs()});
  }

  Channel& channel_;
  const Plan& plan_;
  CachedCompiler& compiler_;
  bool reports_failures_;
};

void build_module(Channel& channel, const RunContext& context, const Plan& plan,
                  const std::vector<size_t>& jobs, CachedCompiler& compiler) {
  std::vector<ModuleSubject> subjects;
  subjects.reserve(jobs.size());
  for (const size_t index : jobs) subjects.push_back(module_subject(plan.jobs[index]));
  const Job& first = plan.jobs[jobs.front()];
  BuildSteps steps(channel, plan, compiler, jobs.size() == 1);
  // A kernel's module holds only the checker.
  const std::string artifact = steps.take(
      takes_arrays(first.subject_case->subject) ? std::vector<size_t>{} : jobs,
      [&] { return compiler.compile(module_source(subjects), first.code, first.target.value()); });
  for (size_t position = 0; position < jobs.size(); ++position) {
    const size_t index = jobs[position];
    const Job& job = plan.jobs[index];
    if (job.is_self_test) unpack_self_test(*job.subject_case);
    const std::optional<std::string> ptx =
        steps.take({index}, [&] { return build_subject(job, index, context, compiler); });
    if (!ptx) continue;
    for (std::string& fault : pattern_faults(job.subject_case->subject, *ptx)) {
      send(channel, {.tag = Tag::pattern_fault, .text = std::move(fault), .position = position});
    }
  }
  const std::string name = fmt::format("module-{}-{}", jobs.front(), jobs.size());
  if (can_run(first)) replace_file(context.scratch / name, artifact, Durability::best_effort);
  send(channel, {Tag::built, name});
}

}  // namespace

void serve_builds(Channel& channel, const RunContext& context, const Plan& plan) {
  // Compilers that are killed leave their own temporary files.
  setenv("TMPDIR", context.scratch.c_str(), 1);
  CachedCompiler compiler(context.toolchain, context.users_files, context.scratch);
  while (const auto request = receive(channel)) {
    attempt(channel, [&] { build_module(channel, context, plan, request->jobs, compiler); });
  }
}

}  // namespace convcheck
