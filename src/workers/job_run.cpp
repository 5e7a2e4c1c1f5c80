#include "workers/job_run.hpp"

#include <fmt/core.h>

#include "arrays/executor.hpp"
#include "judge/known_failures.hpp"
#include "plan/devices.hpp"
#include "plan/subjects.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

// Built when a sweep first fails, and kept for as long as the worker lives.
Module& error_counter_for(const Job& job, const RunContext& context, const DeviceEntry& device) {
  static Module* const error_counter = [&] {
    const Backend& backend = backend_for(device.kind);
    const Target target = backend.tool_target(job.target.value(), context.toolchain);
    CachedCompiler compiler(context.toolchain, context.users_files, context.scratch);
    const std::filesystem::path path = compiler.folder() / "error_counter";
    replace_file(path,
                 compiler.compile(std::string(resource("kernels/error_counter.cu")),
                                  {.include_dirs = {embedded_root}}, target),
                 Durability::best_effort);
    return backend.load(device, path, target.artifact, job.code, context.options.jobs).release();
  }();
  return *error_counter;
}

class JobRun {
 public:
  JobRun(const Channel& channel, const RunContext& context, const Plan& plan, size_t index,
         const LoadedEntries& entries)
      : channel_(channel),
        context_(context),
        index_(index),
        job_(plan.jobs[index]),
        device_(plan.devices[job_.device]),
        entries_(entries) {}

  Message run() {
    Row& row = job_.row;
    bool is_whole = false;
    try {
      check_subject();
      is_whole = true;
      damaged_ = (row.failures[FindingKind::overrun] != 0 && !job_.is_self_test) ||
                 entries_.module.changed_fp_state();
    } catch (const BuildError& error) {
      row.findings.push_back({.kind = FindingKind::build, .message = error.what()});
    } catch (const SubjectFault& fault) {
      row.findings.push_back({.kind = fault.kind, .message = fault.what()});
      damaged_ = fault.process == ProcessState::damaged;
    } catch (const DeviceError& error) {
      row.reason = error.reason;
      damaged_ = error.reason == Reason::device_error;
      row.message = error.what();
    }
    if (is_whole && !job_.is_self_test &&
        (row.status == Status::fail || (row.status == Status::pass && context_.options.identify))) {
      diagnose();
    }
    return message(damaged_ ? Tag::last_row : Tag::row);
  }

 private:
  Message message(Tag tag) const {
    return {.tag = tag, .seconds = subject_ ? subject_->sweep_seconds() : 0, .row = job_.row};
  }

  void check_subject() {
    const Spec& spec = *job_.spec;
    runner_ = load_subject(job_, index_, context_, entries_.module);
    subject_ = runner_ ? array_executor(spec, entries_.module, *runner_, context_.options.jobs,
                                        context_.scratch / fmt::format("device-{}", job_.device))
                       : inlined_executor(spec, entries_);
    if (is_swept(job_)) sweep_ = spec.make_sweep(entries_);
    check(
        spec, *subject_, sweep_.get(), job_.request,
        [&] { send(channel_, message(Tag::partial_row)); }, job_.row);
  }

  // A known failure's sweep is examined only on request, since a catalogue holds dozens of them.
  bool diagnoses_sweep() const {
    Row row = job_.row;
    mark_known_failures(*job_.subject_case, device_, job_.level, context_.options.asked.load, row);
    return job_.level == InputLevel::exhaustive &&
           (!row.known || !context_.options.asked.filters.empty());
  }

  // The verdict goes first, so that nothing that happens in a diagnosis can cost the row.
  void diagnose() {
    send(channel_, message(Tag::verdict));
    try {
      job_.spec->diagnose(
          *subject_,
          {job_.level, context_.options.identify, diagnoses_sweep() ? sweep_.get() : nullptr,
           [&]() -> Module& { return error_counter_for(job_, context_, device_); }},
          job_.row);
    } catch (const std::exception& error) {
      job_.row.diagnosis.push_back(
          {.text = std::string("The diagnosis did not finish: ") + error.what()});
      damaged_ = true;
    }
  }

  const Channel& channel_;
  const RunContext& context_;
  size_t index_;
  Job job_;
  const DeviceEntry& device_;
  LoadedEntries entries_;
  std::unique_ptr<ArrayRunner> runner_;
  std::unique_ptr<Executor> subject_;
  std::unique_ptr<Sweep> sweep_;
  bool damaged_ = true;  // The worker is to be replaced.
};

}  // namespace

Message run_job(const Channel& channel, const RunContext& context, const Plan& plan, size_t index,
                const LoadedEntries& entries) {
  return JobRun(channel, context, plan, index, entries).run();
}

}  // namespace convcheck
