// How a subject is called: inlined in the harness, or on arrays.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "check/sweep.hpp"
#include "judge/judge.hpp"

namespace convcheck {

class Spec;

// Calls that have come out right, to be tried again in other surroundings.
struct RightCalls {
  const Calls& directed;  // All of them; `verdict` lists those that were wrong.
  const Judgement& verdict;
  Calls classes;   // One for each class of boundary.
  Calls specials;  // Zeros, limits, infinities and NaNs.
  Calls patterns;  // Equal lanes, and zeros beside other values.
  // To be called after a new finding, so that a later crash cannot erase it.
  std::function<void()> report;
};

// The results of a part of a sweep, in device memory that the executor owns until its next use.
// That of the call at Sweep::place() p starts at bit p * call_bits.
struct SweepResults {
  u32* words = nullptr;
  int call_bits = 0;
};

// A subject that is ready to run on a device. All methods throw SubjectFault and DeviceError.
class Executor {
 public:
  virtual ~Executor() = default;

  // Runs the calls and has them judged.
  virtual Judgement check(const Calls& calls) = 0;
  // Each call's `dst` words.
  virtual std::vector<u32> results(const Calls& calls) = 0;
  // The same for calls with equal run-time operands, which must not be split among arrays.
  virtual std::vector<u32> results_in_one_array(const Calls& calls) { return results(calls); }
  // The same at the end of a short array, where the subject takes arrays.
  virtual std::optional<std::vector<u32>> tail_results(const Calls& /*calls*/) { return {}; }
  // The same for Spec::constants() as compile-time constants, where the subject is inlined.
  virtual std::optional<std::vector<u32>> constant_results(size_t /*call_count*/) { return {}; }
  // Whether a call has left the host's rounding mode, or its flushing of subnormals, changed.
  virtual bool changed_fp_state() const = 0;

  // Each of these adds what goes wrong with right calls in some other place.
  // In every warp of a block; and in arrays whose values are all of one kind.
  virtual void check_positions(const RightCalls& right, Judgement& judgement) = 0;
  // At other lengths, offsets and strides.
  virtual void check_shapes(const RightCalls& /*right*/, Judgement& /*judgement*/) {}
  // In the tails of short arrays, and at the ends of very long ones.
  virtual void check_ends(const RightCalls& /*right*/, Judgement& /*judgement*/) {}
  // Against unmapped memory.
  virtual void check_fences(const RightCalls& /*right*/, Judgement& /*judgement*/) {}

  // The most calls of a sweep that it takes at once.
  virtual u64 sweep_step(const Sweep& sweep) const = 0;
  // Converts and filters these calls. What the filter cannot see goes to `judgement`.
  virtual Tally run_sweep(Sweep& sweep, SweepRange range, Judgement& judgement) = 0;
  // Has the CPU judge one call of a range that was swept.
  virtual Judgement replay(Sweep& sweep, SweepRange range, u64 index) = 0;
  // False only if a sweep of these calls finds no wrong value.
  virtual bool may_be_wrong_in(Sweep& /*sweep*/, SweepRange /*range*/) { return true; }
  // Converts these calls, and judges nothing.
  virtual SweepResults convert(Sweep& sweep, SweepRange range) = 0;

  double sweep_seconds() const { return sweep_seconds_; }

 protected:
  double sweep_seconds_ = 0;
};

// For a subject that is compiled into a module together with its harness.
std::unique_ptr<Executor> inlined_executor(const Spec& spec, const LoadedEntries& entries);

}  // namespace convcheck
