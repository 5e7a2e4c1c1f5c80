#pragma once

#include <set>
#include <tuple>

#include "build/toolchain.hpp"
#include "plan/options.hpp"
#include "sources/users_files.hpp"

namespace convcheck {

// A self-test on one device: the device's id, the case's id, and the compiler.
using SelfTestName = std::tuple<std::string, std::string, Compiler>;

// All that a plan follows from, but for the devices.
struct RunContext {
  RunOptions options;
  Toolchain toolchain;
  std::vector<const Case*> cases;  // Those that the filters and the shard select.
  std::vector<Case> self_tests;
  std::set<SelfTestName> passed_self_tests;  // In earlier runs. They are not run again.
  std::filesystem::path scratch;             // This run's temporary folder.
  UsersFiles users_files;
};

// Where the process that runs a job notes the files that it reads.
inline std::filesystem::path journal_path(const RunContext& context, size_t job) {
  return context.scratch / ("journal-" + std::to_string(job));
}

}  // namespace convcheck
