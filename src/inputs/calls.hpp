// The calls that are run outside a sweep.
#pragma once

#include <span>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// Raise it whenever a generator changes: digests and counts compare only within one version.
inline constexpr int generator_version = 1;

// Packed operands, as `apply` takes them. The contract must outlive it.
class Calls {
 public:
  explicit Calls(const Contract& contract);

  // One code for each lane. Junk, and random bits where none are given, follow from the seed.
  void add(std::span<const u64> codes, u64 seed, std::span<const u32> rbits = {});

  // For the calls that are added from now on. At first, the contract's first setting.
  void set_operands(Operands operands) { run_time_ = operands; }

  // Whole calls, already packed.
  void add_words(std::span<const u32> words) {
    words_.insert(words_.end(), words.begin(), words.end());
  }

  // A call of this contract, as operands() gives it.
  void add_copy(const u32* operands) { add_words({operands, stride_}); }

  const Contract& contract() const { return *contract_; }
  size_t size() const { return words_.size() / stride_; }
  std::span<const u32> words(size_t first, size_t count) const {
    return std::span(words_).subspan(first * stride_, count * stride_);
  }
  const u32* operands(size_t call) const { return &words_[call * stride_]; }

 private:
  const Contract* contract_;
  size_t stride_;
  Operands run_time_;
  std::vector<u32> words_;
};

struct DirectedCalls {
  Calls calls;
  u64 excluded = 0;       // By the domain.
  bool complete = false;  // No sweep could add anything: every lane has had every value.
};

// The witnesses and, unless the level is `witnesses`, the boundaries in mixed lanes.
DirectedCalls directed_calls(const Case& subject_case, InputLevel level);

// Adds the call that a sweep makes at this index.
void add_sweep_call(Calls& calls, u64 index);

}  // namespace convcheck
