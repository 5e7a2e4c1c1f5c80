#include "run/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <sstream>

#include "arrays/kernel_runner.hpp"
#include "arrays/python_runner.hpp"
#include "blocks/check.hpp"
#include "build/generated_code.hpp"
#include "device/cpu.hpp"
#include "device/cuda_driver.hpp"
#include "device/cuda_module.hpp"
#include "ledger/io.hpp"
#include "run/check_row.hpp"
#include "run/diagnose_row.hpp"
#include "run/subject_in_arrays.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

// Longer than any driver takes to start, even with many GPUs and no persistence daemon.
constexpr unsigned survey_seconds = 120;

std::vector<Entry> entries_of(const Job& job) {
  const bool in_arrays = takes_arrays(job.subject_case->subject);
  const bool in_blocks = job.subject_case->block.has_value();
  const bool sweeps = can_run(job) && is_swept(job);
  std::vector<Entry> entries;
  if (!in_arrays) entries.push_back(Entry::apply);
  if (sweeps && in_arrays) entries.push_back(Entry::fill);
  if (sweeps) entries.push_back(Entry::sweep);
  if (sweeps && in_blocks) entries.push_back(Entry::audit);
  if (can_run(job) && !in_arrays && !in_blocks && job.level != InputLevel::witnesses)
    entries.push_back(Entry::constants);
  return entries;
}

std::vector<std::string> check_patterns(const Job& job, const Setting& setting,
                                        const std::filesystem::path& scratch) {
  const Subject& subject = job.subject_case->subject;
  Target target = job.target.value();
  if (target.artifact == Artifact::shared_object ||
      (subject.emits.empty() && subject.forbids.empty()))
    return {};
  target.artifact = Artifact::ptx;
  const std::array probe{ModuleSubject{job.subject_case, &job.code, {Entry::probe}}};
  return pattern_faults(
      subject, compile(module_source(probe), job.code, target, setting.toolchain, scratch));
}

std::filesystem::path kernel_path(const Setting& setting, size_t job) {
  return setting.scratch / fmt::format("kernel-{}", job);
}

// Builds what the job needs beside its module, and returns what is amiss with its patterns.
std::vector<std::string> build_job(const Setting& setting, const Plan& plan, size_t index,
                                   const std::filesystem::path& scratch) {
  const Job& job = plan.jobs[index];
  const Subject& subject = job.subject_case->subject;
  if (subject.kind != SubjectKind::kernel) return check_patterns(job, setting, scratch);
  const KernelImage image = build_kernel(subject, job.target.value(), setting.toolchain, scratch);
  if (can_run(job)) save_kernel(image, kernel_path(setting, index));
  return pattern_faults(subject, image.own_ptx);
}

void build_module(Channel& channel, const Setting& setting, const Plan& plan,
                  const std::vector<size_t>& jobs) {
  const std::filesystem::path scratch = setting.scratch / std::to_string(getpid());
  std::vector<ModuleSubject> subjects;
  subjects.reserve(jobs.size());
  for (const size_t index : jobs) {
    const Job& job = plan.jobs[index];
    subjects.push_back({job.subject_case, &job.code, entries_of(job)});
  }
  const Job& first = plan.jobs[jobs.front()];
  const std::string artifact = compile(module_source(subjects), first.code, first.target.value(),
                                       setting.toolchain, scratch);
  for (size_t position = 0; position < jobs.size(); ++position) {
    for (std::string& fault : build_job(setting, plan, jobs[position], scratch)) {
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
    case Artifact::shared_object: return load_on_cpu(path, setting.options.jobs);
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
    const std::filesystem::path scratch = setting.scratch / std::to_string(getpid());
    const std::filesystem::path path = scratch / "examiner";
    replace_file(path,
                 compile(std::string(resource("kernels/examiner.cu")),
                         {.include_dirs = {embedded_root}}, target, setting.toolchain, scratch),
                 Durability::best_effort);
    return load_module(job, path, setting, device).release();
  }();
  return *examiner;
}

// The verdict goes first, so that nothing that happens in a diagnosis can cost the row.
Message with_diagnosis(Channel& channel, Message outcome, const Job& job, LoadedSubject& subject,
                       const Setting& setting, const DeviceEntry& device, Row row) {
  channel.send({.tag = Tag::verdict, .text = outcome.text, .seconds = outcome.seconds});
  try {
    diagnose_row(
        job, subject, setting.options, device,
        [&]() -> Module& { return examiner_for(job, setting, device); }, row);
  } catch (const std::exception& error) {
    row.diagnosis.push_back({.text = std::string("The diagnosis did not finish: ") + error.what()});
    outcome.tag = Tag::last_row;
  }
  outcome.text = row_to_json(row);
  return outcome;
}

// `job.row` takes the versions that a Python subject runs under.
std::unique_ptr<ArrayRunner> load_runner(const Setting& setting, const DeviceEntry& device,
                                         Job& job, size_t index, Module& module) {
  const Case& subject_case = *job.subject_case;
  if (!takes_arrays(subject_case.subject)) return nullptr;
  if (!is_python(job)) {
    return load_kernel(subject_case.subject.array, saved_kernel(kernel_path(setting, index)),
                       device, module);
  }
  return load_function(subject_case,
                       {find_python(setting.options).value(),
                        device.kind == DeviceKind::cuda ? gpu_ordinal(device) : -1,
                        setting.options.jobs, setting.scratch / std::to_string(getpid())},
                       module, job.row.frameworks);
}

std::unique_ptr<LoadedSubject> load_subject(const Case& subject_case,
                                            std::unique_ptr<ArrayRunner> runner, Module& module,
                                            size_t position, bool on_gpu, int cores) {
  if (!runner) return std::make_unique<CompiledSubject>(module, position, subject_case.contract);
  return std::make_unique<SubjectInArrays>(subject_case, module, position, std::move(runner),
                                           on_gpu, cores);
}

Message run_job(Channel& channel, const Setting& setting, const Plan& plan, size_t index,
                Module& module, size_t position) {
  Job job = plan.jobs[index];
  Row& row = job.row;
  std::unique_ptr<LoadedSubject> subject;
  double block_seconds = 0;
  bool damaged = true;
  try {
    const bool on_gpu = plan.devices[job.device].kind == DeviceKind::cuda;
    std::unique_ptr<ArrayRunner> runner =
        load_runner(setting, plan.devices[job.device], job, index, module);
    if (job.subject_case->block) {
      block_seconds = blocks::check_blocks(*job.subject_case, job.level,
                                           {module, position, on_gpu, runner.get()}, row);
    } else {
      subject = load_subject(*job.subject_case, std::move(runner), module, position, on_gpu,
                             setting.options.jobs);
      row = check_row(job, *subject);
    }
    damaged = row.overruns != 0 && !job.is_self_test;
  } catch (const BuildError& error) {
    row.findings.push_back({.kind = FindingKind::build, .message = error.what()});
  } catch (const SubjectFault& fault) {
    row.findings.push_back({.kind = fault.kind, .message = fault.what()});
    damaged = fault.aftermath == Aftermath::ruined;
  } catch (const DeviceError& error) {
    row.reason = error.reason;
    damaged = error.reason == Reason::device_error;
    row.message = error.what();
  }
  Message outcome{.tag = damaged ? Tag::last_row : Tag::row,
                  .text = row_to_json(row),
                  .seconds = subject ? subject->sweep_seconds() : block_seconds};
  if (!subject || !wants_diagnosis(job, row, setting.options)) return outcome;
  return with_diagnosis(channel, outcome, job, *subject, setting, plan.devices[job.device], row);
}

// Runs `action`, and reports a failure in the terms that the scheduler acts on.
template <class Action>
bool attempt(Channel& channel, Action action) {
  try {
    action();
    return true;
  } catch (const BuildError& error) {
    channel.send({Tag::build_failed, error.what()});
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
  while (const auto request = channel.receive()) {
    attempt(channel, [&] { build_module(channel, setting, plan, request->jobs); });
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
    if (!attempt(channel, [&] { module = load_module(first, request->text, setting, entry); }))
      continue;
    channel.send({Tag::loaded});
    for (size_t position = request->position; position < request->jobs.size(); ++position) {
      const Message outcome =
          run_job(channel, setting, plan, request->jobs[position], *module, position);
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
