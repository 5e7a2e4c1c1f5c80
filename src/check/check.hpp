// The one checker: every safeguard of a row, whatever is right and however the subject is called.
#pragma once

#include <functional>

#include "check/executor.hpp"
#include "check/spec.hpp"

namespace convcheck {

struct CheckRequest {
  InputLevel level = InputLevel::quick;
  // Sweep after all if a fault is found, because only the sweep's count is pinned.
  bool sweeps_if_wrong = false;
  // A crash or a time-out would be excused, so as much as can be must be judged before it.
  bool expects_to_stop = false;
  // For a self-test: run only this many calls of the sweep, and nothing else.
  u64 only_swept_calls = 0;
};

// Fills in `row`, and calls `report` after each phase. If this throws SubjectFault or DeviceError,
// `row` holds all that was found until then. `sweep` is null if none was compiled.
void check(const Spec& spec, Executor& subject, Sweep* sweep, const CheckRequest& request,
           const std::function<void()>& report, Row& row);

}  // namespace convcheck
