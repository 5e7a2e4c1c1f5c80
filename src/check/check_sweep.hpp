// Runs a sweep, and holds it to account: it is only a filter, and the CPU has the last word.
#pragma once

#include <functional>

#include "check/executor.hpp"

namespace convcheck {

struct SweepOutcome {
  Judgement judgement;
  u64 excluded = 0;
  Calls faulty;  // The first and last call with each kind of fault; `judgement.faults` has these.
  bool is_whole = false;
};

struct SweepLimits {
  u64 step = ~u64{0};  // The most calls between two reports.
  u64 end = ~u64{0};   // Where to stop.
};

// Adds a `checker` finding if the device's copy of the oracle is wrong about these calls.
void audit_sweep(Sweep& sweep, const Calls& calls, Executor& subject, SweepOutcome& outcome);

// Calls `report` whenever `outcome` has gained a fault.
void check_sweep(Sweep& sweep, Executor& subject, SweepLimits limits, SweepOutcome& outcome,
                 const std::function<void()>& report);

}  // namespace convcheck
