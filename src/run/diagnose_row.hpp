#pragma once

#include "diagnose/diagnose.hpp"
#include "run/plan.hpp"
#include "run/subject.hpp"

namespace convcheck {

bool wants_diagnosis(const Job& job, const Row& row, const RunOptions& options);

// `examiner` gives the module of kernels/examiner.cu on the subject's device, and is called only
// where a sweep is to be examined. Throws what the subject throws.
void diagnose_row(const Job& job, LoadedSubject& subject, const RunOptions& options,
                  const DeviceEntry& device, const std::function<Module&()>& examiner, Row& row);

}  // namespace convcheck
