// Hands a plan's modules to workers, and turns whatever becomes of them into rows.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "plan/plan.hpp"
#include "workers/child.hpp"
#include "workers/interruption.hpp"

namespace convcheck {

struct Timing {
  double row_seconds = 0;
  double sweep_seconds = 0;  // On the device's own clock.
  double diagnosis_seconds = 0;
};

struct Outcomes {
  // The user's files that went into the build of these jobs, or into its failure, if that is known.
  std::function<void(const std::vector<size_t>& jobs, const std::optional<FileStates>&)> on_build;
  std::function<void(size_t job, Row, Timing)> on_row;
};

// Workers that have discovered the devices of a kind, and wait to serve one.
using Discoverers = std::map<DeviceKind, std::unique_ptr<Child>>;

// Gives `outcomes` one row for each job, unless it is interrupted, in which case it returns false.
// It takes over the discoverers that have a device to serve, and ends the others.
// Notes in the plan any device that could not be opened.
bool execute(const RunContext& context, Plan& plan, Discoverers& discoverers,
             const Interruption& interruption, const Outcomes& outcomes);

}  // namespace convcheck
