#pragma once

#include "plan/devices.hpp"
#include "plan/plan.hpp"
#include "support/channel.hpp"

namespace convcheck {

// Loads modules on one device of the plan, and runs their jobs on request.
void serve_device(Channel& channel, const RunContext& context, const Plan& plan, size_t device);

// Reports the devices of one kind, waits to hear which the run has chosen, and then serves the
// first usable one of its kind. To start the driver a second time would double a short run's wait.
void discover_and_serve(Channel& channel, const RunContext& context, DeviceKind kind);

// The scheduler's side of that.
Discovery receive_discovery(Channel& channel, DeviceKind kind);
std::optional<size_t> first_usable(const std::vector<DeviceEntry>& devices, DeviceKind kind);

}  // namespace convcheck
