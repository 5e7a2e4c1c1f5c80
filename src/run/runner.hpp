#pragma once

#include "plan/context.hpp"
#include "plan/devices.hpp"
#include "workers/scheduler.hpp"

namespace convcheck {

// Those that the filters and the shard select. Throws InputError if the filters leave none.
std::vector<const Case*> select_cases(const std::vector<Case>& cases, const RunOptions& options);

// Checks cases, as often as it is asked. It finds its compilers and devices once, and repeats no
// self-test that has passed.
class Runner {
 public:
  explicit Runner(RunOptions options) : options_(std::move(options)) {}

  // Plans, builds and checks the selected cases, and writes the ledger if the options name one.
  // Throws InputError.
  Ledger run(const std::vector<Case>& cases) { return run(cases, options_.asked.inputs); }
  Ledger run(const std::vector<Case>& cases, InputLevel inputs);

  // In all its runs so far.
  size_t self_tests_run() const { return self_tests_run_; }

 private:
  RunContext make_context(std::vector<const Case*> cases, InputLevel inputs,
                          const std::filesystem::path& scratch);
  Discoverers start_discovery(const RunContext& context);
  std::vector<DeviceEntry> finish_discovery(const RunContext& context, Discoverers& discoverers);

  RunOptions options_;
  std::optional<Toolchain> toolchain_;
  Discoveries found_;
  std::set<SelfTestName> passed_self_tests_;
  size_t self_tests_run_ = 0;
};

}  // namespace convcheck
