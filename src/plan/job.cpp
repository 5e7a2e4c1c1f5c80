#include "plan/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "blocks/spec.hpp"
#include "cases/arch.hpp"
#include "elementwise/spec.hpp"
#include "judge/known_failures.hpp"
#include "plan/devices.hpp"
#include "plan/subjects.hpp"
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

int least_release(const Case& subject_case, const Code& code) {
  constexpr int first_release_with_fp4 = 1208;
  const bool includes_fp4 = std::ranges::any_of(
      subject_case.subject.code.include,
      [](const std::string& header) { return header == "cuda_fp4.h" || header == "cuda_fp6.h"; });
  return std::max({code.min_toolkit, subject_case.subject.code.min_toolkit,
                   includes_fp4 ? first_release_with_fp4 : 0});
}

// Only C++ can ask which target it is built for.
bool compiles_from_source(const Subject& subject) {
  const auto* kernel = as<KernelSubject>(subject);
  if (kernel != nullptr) return kernel_form(*kernel) == KernelForm::cuda;
  return !takes_arrays(subject) && as<CvtSubject>(subject) == nullptr;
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
  job.code = std::move(subject.code);
  job.code.compiler = compiler.value_or(job.code.compiler);
  job.row.subject = subject.name;
  if (can_run(job)) job.row.message = subject.remark;
  if (subject.obstacle) subject.needs = subject_case.arch;

  const TargetChoice choice =
      backend_for(device.kind)
          .choose_target({subject_case, job.code, subject.needs, device, toolchain, asked.load,
                          can_run(job) && subject.unsupported.empty()});
  if (choice.obstacle && choice.obstacle->reason == Reason::needs_arch)
    hold_back(job, *choice.obstacle);
  if (subject.obstacle) {
    hold_back(job, *subject.obstacle);
    return job;
  }
  if (!subject.unsupported.empty()) hold_back(job, {Reason::unsupported, subject.unsupported});

  const int release = least_release(subject_case, job.code);
  const bool lacks_release = toolchain.toolkit_release < release;
  // With no toolkit at all, it is the runner that lacks something.
  const bool is_too_old =
      (lacks_release || choice.toolkit_is_too_old) && toolchain.toolkit_release != 0;
  job.row.not_offered = subject_case.built_in && (is_too_old || !subject.unsupported.empty());
  if (lacks_release) {
    hold_back(job, missing_from_toolkit(fmt::format("CUDA {} or later", release_name(release)),
                                        toolchain));
    return job;
  }
  if (choice.obstacle) hold_back(job, *choice.obstacle);
  job.target = choice.target;
  if (const auto missing = job.target ? missing_subject_tool(job, context) : std::nullopt) {
    hold_back(job, *missing);
    job.target.reset();
  }
  // A compiled subject that cannot run still has its build checked.
  if (is_interpreted(job) && !can_run(job)) job.target.reset();
  if (can_run(job) && compiles_from_source(subject_case.subject))
    job.second_target = choice.second_target;
  return job;
}

bool is_swept(const Job& job) {
  return (job.level == InputLevel::exhaustive || job.request.sweeps_if_wrong) &&
         !job.spec->sweep_name().empty();
}

}  // namespace convcheck
