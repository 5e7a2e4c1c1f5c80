#include "plan/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "blocks/spec.hpp"
#include "cases/arch.hpp"
#include "elementwise/spec.hpp"
#include "judge/known_failures.hpp"
#include "plan/devices.hpp"
#include "plan/subjects.hpp"
#include "stock/stock.hpp"
#include "support/match.hpp"

namespace convcheck {
namespace {

// The first reason found is the one given.
void hold_back(Job& job, Obstacle obstacle) {
  if (!can_run(job)) return;
  job.row.reason = obstacle.reason;
  job.row.message = std::move(obstacle.message);
}

std::shared_ptr<const Spec> make_spec(const Case& subject_case) {
  return match(
      subject_case.rule, [&](const ElementwiseRule&) { return elementwise_spec(subject_case); },
      [&](const BlockRule&) { return blocks::block_spec(subject_case); });
}

InputLevel level_for(const Case& subject_case, const DeviceEntry& device, InputLevel asked) {
  if (asked != InputLevel::automatic) return asked;
  const bool is_slow = subject_case.built_in || traits_of(subject_case.subject).is_interpreted;
  return is_slow && !traits_of(device.kind).sweeps_every_case ? InputLevel::quick
                                                              : InputLevel::exhaustive;
}

}  // namespace

Job make_job(const Case& subject_case, size_t index, const DeviceEntry& device,
             const RunContext& context, std::optional<Compiler> compiler) {
  const Request& asked = context.options.asked;
  const Toolchain& toolchain = context.toolchain;
  Job job{&subject_case, index, level_for(subject_case, device, asked.inputs),
          make_spec(subject_case)};
  const std::vector<KnownFailure> known = known_failures_on(subject_case, device, asked.load);
  job.request = {.level = job.level,
                 .sweeps_if_wrong = job.level == InputLevel::quick &&
                                    std::ranges::any_of(known, is_pinned_only_for_a_sweep),
                 .expects_to_stop = std::ranges::any_of(known, stops_its_row)};
  job.row.case_id = subject_case.id;
  job.row.device = device.id;
  if (!device.unusable.empty()) hold_back(job, {Reason::no_device, device.unusable});

  SubjectChoice subject = choose_subject(subject_case, device.kind, toolchain);
  if (subject.obstacle) hold_back(job, *subject.obstacle);
  job.code = std::move(subject.code);
  job.code.compiler = compiler.value_or(job.code.compiler);
  job.row.subject = subject.name;
  if (can_run(job)) job.row.message = subject.remark;
  if (subject.obstacle) return job;

  const int release = std::max(job.code.min_toolkit, subject_case.subject.code.min_toolkit);
  if (toolchain.toolkit_release < release) {
    hold_back(job, missing_from_toolkit(fmt::format("CUDA {} or later", release_name(release)),
                                        toolchain));
    return job;
  }
  const TargetChoice choice = backend_for(device.kind)
                                  .choose_target({subject_case, job.code, subject.needs, device,
                                                  toolchain, asked.load, can_run(job)});
  if (choice.obstacle) hold_back(job, *choice.obstacle);
  job.target = choice.target;
  if (const auto missing = job.target ? missing_subject_tool(job, context) : std::nullopt) {
    hold_back(job, *missing);
    job.target.reset();
  }
  // A compiled subject that cannot run still has its build checked.
  if (is_interpreted(job) && !can_run(job)) job.target.reset();
  return job;
}

bool is_swept(const Job& job) {
  return (job.level == InputLevel::exhaustive || job.request.sweeps_if_wrong) &&
         !job.spec->sweep_name().empty();
}

}  // namespace convcheck
