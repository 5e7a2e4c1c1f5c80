// Calls that are right in plain arrays, tried again in arrays of other kinds.
#pragma once

#include <filesystem>
#include <string>

#include "arrays/harness.hpp"

namespace convcheck {

// Each method adds what it finds to the judgement. A fault that leaves the process sound is one
// more finding, and the other arrays still run.
class ArrayTrials {
 public:
  ArrayTrials(const ArrayHarness& harness, const RightCalls& right, const ShapeInputs& inputs,
              Judgement& judgement)
      : harness_(harness),
        case_(harness.subject_case()),
        right_(right),
        inputs_(inputs),
        judgement_(judgement) {}

  // Other lengths, offsets and strides.
  void try_shapes();
  // Long arrays that are all finite, all in range, all of one sign or all equal.
  void try_uniform_arrays();
  // Each class of boundary in every part of a block of threads.
  void try_classes_in_every_warp();
  // Each class of boundary in a tail.
  void try_classes_in_tails();
  // Millions of elements, with a ragged end.
  void try_ragged_arrays();
  // Past 2^31 elements. Workers take turns by `lock_file`, so that each has the memory.
  void try_huge_array(const std::filesystem::path& lock_file);
  // Against unmapped memory.
  void try_fences();

 private:
  template <class Action>
  void attempt(const Shape& shape, const std::string& help, Action action);
  void try_calls(const Shape& shape, const Calls& calls, const std::string& help);
  // Those of the calls that have the run-time operands of the pool.
  Calls like_pool(const Calls& calls) const;

  const ArrayHarness& harness_;
  const Case& case_;
  const RightCalls& right_;
  const ShapeInputs& inputs_;
  Judgement& judgement_;
};

}  // namespace convcheck
