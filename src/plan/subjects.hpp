// What each kind of subject needs, from the plan to its first call.
#pragma once

#include "arrays/runner.hpp"
#include "device/backend.hpp"
#include "plan/job.hpp"

namespace convcheck {

struct SubjectChoice {
  std::string name;                  // For the row.
  Code code;                         // What goes into the module.
  std::vector<Arch> needs;           // Any one of these will do; none for every GPU.
  std::string remark;                // For the row, if it runs.
  std::optional<Obstacle> obstacle;  // Where there is no subject.
  std::string unsupported;           // Why it cannot be judged, if so. It is still built.
};

SubjectChoice choose_subject(const Case& subject_case, DeviceKind device,
                             const Toolchain& toolchain);

// What the job's subject needs besides the compiler of its module, if that is missing.
std::optional<Obstacle> missing_subject_tool(const Job& job, const RunContext& context);

// In a builder: makes what job number `index` needs beside its module. Returns the subject's own
// PTX, if it has any and its case has patterns to match. Throws BuildError.
std::optional<std::string> build_subject(const Job& job, size_t index, const RunContext& context,
                                         CachedCompiler& compiler);

// In a device's worker: null for a subject that is inlined in its module. `job.row` takes the
// versions that an interpreted subject runs under.
std::unique_ptr<ArrayRunner> load_subject(Job& job, size_t index, const RunContext& context,
                                          Module& module);

}  // namespace convcheck
