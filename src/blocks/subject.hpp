// A subject that converts blocks, ready to run on a device.
#pragma once

#include "arrays/runner.hpp"
#include "blocks/verdicts.hpp"
#include "harness/block_inputs.hpp"

namespace convcheck::blocks {

// Where a case's entry points are.
struct Station {
  Module& module;
  size_t number = 0;  // In the module.
  bool on_gpu = false;
  ArrayRunner* runner = nullptr;  // Of a kernel or a Python function.
};

class BlockSubject {
 public:
  virtual ~BlockSubject() = default;

  // Runs calls of one tensor scale, and has them judged.
  virtual void check(const Calls& calls, Judgement& judgement, Evidence& evidence) = 0;

  // Runs blocks that were right in other arrays, where the subject takes arrays.
  virtual void check_shapes(const Evidence& /*evidence*/, Judgement& /*judgement*/) {}

  // Converts and filters the stretch, or as much as it can at once, and then lowers its end.
  // What the filter cannot see goes to `judgement`.
  virtual Tally sweep(Stretch& stretch, Judgement& judgement) = 0;

  // The records of one block of the last stretch, which is its block number `at`.
  virtual std::vector<u32> records_of(const Calls& block, u32 at) = 0;
};

std::unique_ptr<BlockSubject> body_subject(const Case& subject_case, const Station& station);
std::unique_ptr<BlockSubject> array_subject(const Case& subject_case, const Station& station);

// Launches `fill` or `sweep`.
Tally launch_stretch(const Station& station, const std::string& entry, const Stretch& stretch);

}  // namespace convcheck::blocks
