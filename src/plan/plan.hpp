// Which rows there will be, how each is built, and which are built together.
#pragma once

#include <vector>

#include "plan/job.hpp"

namespace convcheck {

struct Plan {
  std::vector<DeviceEntry> devices;
  std::vector<Job> jobs;
  std::vector<std::vector<size_t>> modules;  // The jobs that each one holds.
};

// The same arguments give the same plan, in any process.
Plan make_plan(const RunContext& context, std::vector<DeviceEntry> devices);

}  // namespace convcheck
