// A long, numbered run of calls that the device makes and filters by itself.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "check/entries.hpp"

namespace convcheck {

class Executor;

// The calls from `first` up to `end`.
struct SweepRange {
  u64 first = 0;
  u64 end = 0;

  u64 size() const { return end - first; }
};

// No range is cut finer than this.
inline constexpr u64 sweep_unit = 1024;

// Where a range's calls lie in device memory. All are null for an inlined subject.
struct SweepArrays {
  u32* src = nullptr;
  u32* dst = nullptr;
  u32* rbits = nullptr;
  const u32* src_after = nullptr;  // As the subject reports it, or else `src`.
  unsigned char* block_scales = nullptr;
  u32 row_blocks = 1;
};

class Sweep {
 public:
  virtual ~Sweep() = default;

  // In order. The run-time operands do not change within one.
  virtual std::vector<SweepRange> parts() const = 0;
  // Whether it has every input that a directed call has.
  virtual bool repeats_directed_inputs() const = 0;
  virtual void add_call(Calls& calls, u64 index) const = 0;
  // One of these calls about which the device's copy of the oracle differs from the CPU's.
  virtual std::optional<size_t> audit(const Calls& calls, Executor& subject) = 0;

  // Filters the results in the arrays; with none, it calls the inlined subject. `seconds` gains
  // the device's time.
  virtual Tally check(SweepRange range, const SweepArrays& arrays, double& seconds) = 0;
  // Leaves an inlined subject's `dst` words in `results`, unjudged.
  virtual void convert(SweepRange range, u32* results) = 0;

  // For a subject that takes arrays: how many calls they hold, and where in them one lies.
  virtual u64 calls_in_an_array() const = 0;
  virtual void fill(SweepRange range, const SweepArrays& arrays) = 0;
  virtual u64 place(SweepRange range, u64 index) const = 0;
};

// The counted kinds of finding that a sweep looks for, and where its tally keeps each.
struct SweptKind {
  FindingKind kind;
  FaultCount Tally::*faults;
};

inline constexpr std::array swept_kinds{SweptKind{FindingKind::value, &Tally::mismatches},
                                        SweptKind{FindingKind::clobber, &Tally::clobbers},
                                        SweptKind{FindingKind::overrun, &Tally::overruns}};

inline void merge_into(FaultCount& sum, const FaultCount& part) {
  sum.count += part.count;
  sum.inverted_first = larger(sum.inverted_first, part.inverted_first);
  sum.after_last = larger(sum.after_last, part.after_last);
}

inline void merge_into(Tally& sum, const Tally& part) {
  sum.calls += part.calls;
  sum.excluded += part.excluded;
  sum.digest += part.digest;
  sum.wrong_results += part.wrong_results;
  for (const SweptKind& each : swept_kinds) merge_into(sum.*each.faults, part.*each.faults);
  merge_into(sum.unreproduced, part.unreproduced);
}

}  // namespace convcheck
