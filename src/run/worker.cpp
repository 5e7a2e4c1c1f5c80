#include "run/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "arrays/executor.hpp"
#include "arrays/kernel_runner.hpp"
#include "arrays/python_runner.hpp"
#include "build/generated_code.hpp"
#include "build/libraries.hpp"
#include "device/cpu.hpp"
#include "device/cuda_driver.hpp"
#include "device/cuda_module.hpp"
#include "judge/known_failures.hpp"
#include "ledger/io.hpp"
#include "run/self_test.hpp"
#include "run/source_record.hpp"
#include "sources/journal.hpp"
#include "sources/watch.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

// Longer than any driver takes to start, even with many GPUs and no persistence daemon.
constexpr unsigned survey_seconds = 120;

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

std::vector<std::string> check_patterns(const Job& job, Workshop& workshop) {
  const Subject& subject = job.subject_case->subject;
  Target target = job.target.value();
  if (target.artifact == Artifact::shared_object ||
      (subject.emits.empty() && subject.forbids.empty()))
    return {};
  target.artifact = Artifact::ptx;
  const std::array probe{ModuleSubject{job.subject_case, &job.code, {Entry::probe}}};
  return pattern_faults(subject, workshop.compile(module_source(probe), job.code, target));
}

std::filesystem::path kernel_path(const Setting& setting, size_t job) {
  return setting.scratch / fmt::format("kernel-{}", job);
}

// Builds what the job needs beside its module, and returns what is amiss with its patterns.
std::vector<std::string> build_job(const Setting& setting, const Plan& plan, size_t index,
                                   Workshop& workshop) {
  const Job& job = plan.jobs[index];
  const Subject& subject = job.subject_case->subject;
  if (job.is_self_test && is_python(job)) unpack_self_test(*job.subject_case);
  if (subject.kind != SubjectKind::kernel) return check_patterns(job, workshop);
  const KernelImage image = build_kernel(subject, job.target.value(), workshop);
  if (can_run(job)) save_kernel(image, kernel_path(setting, index));
  return pattern_faults(subject, image.own_ptx);
}

// Takes a step of the build, and tells the scheduler which files went into it for these jobs. A
// failure counts too, since it may be a known one, unless the module is to be built again in
// halves.
class BuildSteps {
 public:
  BuildSteps(Channel& channel, const Plan& plan, Workshop& workshop, bool reports_failures)
      : channel_(channel), plan_(plan), workshop_(workshop), reports_failures_(reports_failures) {}

  template <class Step>
  auto take(const std::vector<size_t>& jobs, Step step) {
    workshop_.take_inputs();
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
    const std::optional<FileStates> inputs = workshop_.take_inputs();
    channel_.send(
        {inputs ? Tag::inputs : Tag::unknown_inputs, inputs ? states_text(*inputs) : "", jobs});
  }

  Channel& channel_;
  const Plan& plan_;
  Workshop& workshop_;
  bool reports_failures_;
};

void build_module(Channel& channel, const Setting& setting, const Plan& plan,
                  const std::vector<size_t>& jobs, Workshop& workshop) {
  std::vector<ModuleSubject> subjects;
  subjects.reserve(jobs.size());
  for (const size_t index : jobs) subjects.push_back(module_subject(plan.jobs[index]));
  const Job& first = plan.jobs[jobs.front()];
  BuildSteps steps(channel, plan, workshop, jobs.size() == 1);
  // A kernel's module holds only the checker.
  const std::string artifact = steps.take(
      takes_arrays(first.subject_case->subject) ? std::vector<size_t>{} : jobs,
      [&] { return workshop.compile(module_source(subjects), first.code, first.target.value()); });
  for (size_t position = 0; position < jobs.size(); ++position) {
    const size_t job = jobs[position];
    for (std::string& fault :
         steps.take({job}, [&] { return build_job(setting, plan, job, workshop); })) {
      channel.send({.tag = Tag::pattern_fault, .text = std::move(fault), .position = position});
    }
  }
  const std::filesystem::path path =
      setting.scratch / fmt::format("module-{}-{}", jobs.front(), jobs.size());
  if (can_run(first)) replace_file(path, artifact, Durability::best_effort);
  channel.send({Tag::built, path});
}

std::unique_ptr<Module> load_module(const Job& job, const std::string& path, const Setting& setting,
                                    const DeviceEntry& device) {
  switch (job.target.value().artifact) {
    case Artifact::shared_object: {
      std::unique_ptr<Module> module;
      load_with_libraries(job.code, [&] { module = load_on_cpu(path, setting.options.jobs); });
      return module;
    }
    case Artifact::ptx: return load_on_gpu(compile_in_driver(read_file(path), device));
    case Artifact::cubin: break;
  }
  return load_on_gpu(read_file(path));
}

// Built when a sweep first fails, and kept for as long as the worker lives.
Module& examiner_for(const Job& job, const Setting& setting, const DeviceEntry& device) {
  static Module* const examiner = [&] {
    Target target = job.target.value();
    target.arch.suffix = 0;
    if (device.kind == DeviceKind::cpu) target.builder = Builder::host;
    if (device.kind == DeviceKind::cuda && !setting.toolchain.nvrtc.empty()) {
      target.builder = Builder::nvrtc;
    }
    Workshop workshop(setting.toolchain, setting.users_files, setting.scratch);
    const std::filesystem::path path = workshop.folder() / "examiner";
    replace_file(path,
                 workshop.compile(std::string(resource("kernels/error_counter.cu")),
                                  {.include_dirs = {embedded_root}}, target),
                 Durability::best_effort);
    return load_module(job, path, setting, device).release();
  }();
  return *examiner;
}

// `job.row` takes the versions that a Python subject runs under.
std::unique_ptr<ArrayRunner> load_runner(const Setting& setting, const DeviceEntry& device,
                                         Job& job, size_t index, Module& module) {
  const Case& subject_case = *job.subject_case;
  if (!takes_arrays(subject_case.subject)) return nullptr;
  if (!is_python(job)) {
    return load_kernel(subject_case, saved_kernel(kernel_path(setting, index)), device, module);
  }
  return load_function(subject_case,
                       {find_python(setting.options).value(),
                        device.kind == DeviceKind::cuda ? gpu_ordinal(device) : -1,
                        setting.options.jobs, setting.scratch, journal_path(setting, index)},
                       module, job.row.frameworks);
}

// One job, from its loaded module to its row.
class JobRun {
 public:
  JobRun(Channel& channel, const Setting& setting, const Plan& plan, size_t index,
         const LoadedEntries& entries)
      : channel_(channel),
        setting_(setting),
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
      damaged_ = fault.aftermath == Aftermath::ruined;
    } catch (const DeviceError& error) {
      row.reason = error.reason;
      damaged_ = error.reason == Reason::device_error;
      row.message = error.what();
    }
    if (is_whole && !job_.is_self_test &&
        (row.status == Status::fail || (row.status == Status::pass && setting_.options.identify))) {
      diagnose();
    }
    return message(damaged_ ? Tag::last_row : Tag::row);
  }

 private:
  Message message(Tag tag) const {
    return {.tag = tag,
            .text = row_to_json(job_.row),
            .seconds = subject_ ? subject_->sweep_seconds() : 0};
  }

  void check_subject() {
    const Spec& spec = *job_.spec;
    runner_ = load_runner(setting_, device_, job_, index_, entries_.module);
    subject_ = runner_ ? array_executor(spec, entries_.module, *runner_, setting_.options.jobs,
                                        setting_.scratch / fmt::format("device-{}", job_.device))
                       : inlined_executor(spec, entries_);
    if (is_swept(job_)) sweep_ = spec.make_sweep(entries_);
    check(
        spec, *subject_, sweep_.get(), job_.request,
        [&] { channel_.send(message(Tag::partial_row)); }, job_.row);
  }

  // A known failure's sweep is examined only on request, since a catalogue holds dozens of them.
  bool examines_sweep() const {
    Row row = job_.row;
    mark_known_failures(*job_.subject_case, device_, job_.level, setting_.options.asked.load, row);
    return job_.level == InputLevel::exhaustive &&
           (!row.known || !setting_.options.asked.filters.empty());
  }

  // The verdict goes first, so that nothing that happens in a diagnosis can cost the row.
  void diagnose() {
    channel_.send(message(Tag::verdict));
    try {
      job_.spec->diagnose(
          *subject_,
          {job_.level, setting_.options.identify, examines_sweep() ? sweep_.get() : nullptr,
           [&]() -> Module& { return examiner_for(job_, setting_, device_); }},
          job_.row);
    } catch (const std::exception& error) {
      job_.row.diagnosis.push_back(
          {.text = std::string("The diagnosis did not finish: ") + error.what()});
      damaged_ = true;
    }
  }

  Channel& channel_;
  const Setting& setting_;
  size_t index_;
  Job job_;
  const DeviceEntry& device_;
  LoadedEntries entries_;
  std::unique_ptr<ArrayRunner> runner_;
  std::unique_ptr<Executor> subject_;
  std::unique_ptr<Sweep> sweep_;
  bool damaged_ = true;  // The worker is to be replaced.
};

// Such a worker has no other thread yet, and serves one module. Python has a watcher of its own.
bool needs_watching(const Message& request, const Plan& plan) {
  return std::ranges::any_of(request.jobs, [&](size_t index) {
    return is_watched_as_it_runs(plan.jobs[index]) && !is_python(plan.jobs[index]);
  });
}

// Runs `action`, and reports a failure in the terms that the scheduler acts on.
template <class Action>
bool attempt(Channel& channel, Action action) {
  try {
    action();
    return true;
  } catch (const BuildError& error) {
    const bool is_full = std::strstr(error.what(), std::strerror(ENOSPC)) != nullptr;
    channel.send({is_full ? Tag::no_scratch : Tag::build_failed, error.what()});
  } catch (const InputError& error) {
    channel.send({Tag::no_scratch, error.what()});  // The files that a worker writes are all there.
  } catch (const SubjectFault& error) {
    channel.send({Tag::build_failed, error.what()});
  } catch (const std::runtime_error& error) {
    channel.send({Tag::unavailable, error.what()});
  }
  return false;
}

}  // namespace

void serve_builds(Channel& channel, const Setting& setting, const Plan& plan) {
  // Compilers that are killed leave their own temporary files.
  setenv("TMPDIR", setting.scratch.c_str(), 1);
  Workshop workshop(setting.toolchain, setting.users_files, setting.scratch);
  while (const auto request = channel.receive()) {
    attempt(channel, [&] { build_module(channel, setting, plan, request->jobs, workshop); });
  }
}

void serve_device(Channel& channel, const Setting& setting, const Plan& plan, size_t device) {
  const DeviceEntry& entry = plan.devices[device];
  if (entry.kind == DeviceKind::cuda) {
    if (!attempt(channel, [&] { open_gpu(gpu_ordinal(entry)); })) return;
    channel.send({Tag::ready});
  }
  while (const auto request = channel.receive()) {
    std::unique_ptr<Module> module;
    const Job& first = plan.jobs[request->jobs.front()];
    std::optional<SharedJournal> journal;
    const auto load = [&] {
      if (needs_watching(*request, plan)) {
        journal.emplace(setting.scratch / fmt::format("worker-{}", getpid()));
        watch_this_process(journal->path(), setting.scratch);
      }
      module = load_module(first, request->text, setting, entry);
    };
    if (!attempt(channel, load)) continue;
    channel.send({Tag::loaded});
    for (size_t position = request->position; position < request->jobs.size(); ++position) {
      const size_t index = request->jobs[position];
      if (journal) journal->begin_row(journal_path(setting, index));
      Message outcome = JobRun(channel, setting, plan, index, {*module, position}).run();
      // The next row must not meet what this one left in a global variable.
      const bool has_more = position + 1 < request->jobs.size();
      if (outcome.tag == Tag::row && has_more && is_users_body(plan.jobs[index]) &&
          !module->reset())
        outcome.tag = Tag::last_row;
      channel.send(outcome);
      if (outcome.tag == Tag::last_row) return;
      disown_output();
    }
  }
}

void serve_as_scout(Channel& channel, const Setting& setting) {
  alarm(survey_seconds);
  const GpuSurvey survey = survey_gpus();
  alarm(0);
  for (const DeviceEntry& gpu : survey.gpus) {
    channel.send(
        {Tag::gpu, fmt::format("{}\n{}\n{}\n{}", gpu.id, gpu.model, gpu.architecture, gpu.driver)});
  }
  channel.send({Tag::surveyed, survey.trouble});
  std::vector<DeviceEntry> devices =
      choose_devices(setting.options.asked.devices, survey, setting.toolchain);
  if (const auto device = scouts_device(devices)) {
    serve_device(channel, setting, make_plan(setting, std::move(devices)), *device);
  }
}

GpuSurvey receive_survey(Channel& channel) {
  GpuSurvey survey;
  while (const auto message = channel.receive()) {
    if (message->tag == Tag::surveyed) return {survey.gpus, message->text};
    DeviceEntry& gpu = survey.gpus.emplace_back(DeviceEntry{.kind = DeviceKind::cuda});
    std::istringstream lines(message->text);
    for (std::string* field : {&gpu.id, &gpu.model, &gpu.architecture, &gpu.driver})
      std::getline(lines, *field);
  }
  return {{}, "the CUDA driver crashed or hung as it started"};
}

std::optional<size_t> scouts_device(const std::vector<DeviceEntry>& devices) {
  for (size_t index = 0; index < devices.size(); ++index) {
    if (devices[index].kind == DeviceKind::cuda && devices[index].unusable.empty()) return index;
  }
  return std::nullopt;
}

}  // namespace convcheck
