// Which rows there will be, how each is built, and which are built together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "build/compile.hpp"
#include "cases/case.hpp"
#include "check/check.hpp"
#include "ledger/ledger.hpp"
#include "run/options.hpp"

namespace convcheck {

// All that a plan follows from, but for the devices.
struct Setting {
  RunOptions options;
  Toolchain toolchain;
  std::vector<const Case*> cases;  // Those that the filters and the shard select.
  std::vector<Case> self_tests;
  std::filesystem::path scratch;
  UsersFiles users_files;
};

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
};

inline bool can_run(const Job& job) { return job.row.reason == Reason::none; }

inline bool is_python(const Job& job) {
  return job.subject_case->subject.kind == SubjectKind::python;
}

// That of --python, or else the one on PATH.
std::optional<std::filesystem::path> find_python(const RunOptions& options);

// A user's body may have global variables, and may do anything.
inline bool is_users_body(const Job& job) {
  return !job.subject_case->built_in && job.subject_case->subject.kind == SubjectKind::body;
}

inline bool compiles_users_code(const Job& job) {
  return !job.subject_case->built_in && has_own_code(job.subject_case->subject) && !is_python(job);
}

// Code that runs on the host may read files of its own.
inline bool is_watched_as_it_runs(const Job& job) {
  const bool is_on_cpu = job.target && job.target->artifact == Artifact::shared_object;
  return is_python(job) || (is_users_body(job) && is_on_cpu);
}

// Whether its module has a sweep. It may still turn out not to need it.
bool is_swept(const Job& job);

struct Plan {
  std::vector<DeviceEntry> devices;
  std::vector<Job> jobs;
  std::vector<std::vector<size_t>> modules;  // The jobs that each one holds.
};

// The same arguments give the same plan, in any process.
Plan make_plan(const Setting& setting, std::vector<DeviceEntry> devices);

}  // namespace convcheck
