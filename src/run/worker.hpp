// What worker processes do. Builders never run a subject, so none can spoil the cache.
#pragma once

#include "run/channel.hpp"
#include "run/devices.hpp"
#include "run/plan.hpp"

namespace convcheck {

void serve_builds(Channel& channel, const Setting& setting, const Plan& plan);
void serve_device(Channel& channel, const Setting& setting, const Plan& plan, size_t device);

// The scout finds the GPUs, and then serves the first usable one, since starting the driver a
// second time would double a short run's wait.
void serve_as_scout(Channel& channel, const Setting& setting);
GpuSurvey receive_survey(Channel& channel);
std::optional<size_t> scouts_device(const std::vector<DeviceEntry>& devices);

}  // namespace convcheck
