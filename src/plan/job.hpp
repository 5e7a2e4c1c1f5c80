#pragma once

#include <optional>

#include "build/compile.hpp"
#include "check/check.hpp"
#include "plan/context.hpp"

namespace convcheck {

// One case on one device.
struct Job {
  const Case* subject_case = nullptr;
  size_t device = 0;
  InputLevel level = InputLevel::quick;
  std::shared_ptr<const Spec> spec;
  CheckRequest request;
  Code code;
  std::optional<Target> target;  // None if it cannot be compiled here.
  Row row;                       // As far as is known; it has a reason if the job cannot run.
  bool is_self_test = false;
  // The plan gives such a job a twin, for the other target, and their rows are joined.
  std::optional<Target> second_target;
};

// `index` is the device's place in the plan. `compiler` overrides the case's own.
Job make_job(const Case& subject_case, size_t index, const DeviceEntry& device,
             const RunContext& context, std::optional<Compiler> compiler = {});

inline bool can_run(const Job& job) { return job.row.reason == Reason::none; }

inline bool is_interpreted(const Job& job) {
  return traits_of(job.subject_case->subject).is_interpreted;
}

inline bool compiles_users_code(const Job& job) {
  return !job.subject_case->built_in && has_own_code(job.subject_case->subject) &&
         !is_interpreted(job);
}

// Code that runs on the host may read files of its own.
inline bool is_watched_as_it_runs(const Job& job) {
  const bool is_host_code = job.target && job.target->artifact == Artifact::shared_object;
  return is_interpreted(job) || (is_users_body(*job.subject_case) && is_host_code);
}

// Whether its module has a sweep. It may still turn out not to need it.
bool is_swept(const Job& job);

}  // namespace convcheck
