// The calls that are run outside a sweep.
#pragma once

#include <functional>
#include <map>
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

  // A call for each code, where a call holds one code and nothing else.
  void add_each(std::span<const u64> codes);
  // For the calls that are added from now on. At first, the contract's first setting.
  void set_operands(Operands operands) { run_time_ = operands; }

  // Whole calls, already packed.
  void add_words(std::span<const u32> words) {
    words_.insert(words_.end(), words.begin(), words.end());
  }

  // A call of this contract, as operands() gives it.
  void add_copy(const u32* operands) { add_words({operands, stride_}); }
  void add_all(const Calls& more) { add_words(more.words_); }
  // Changes one input of the call that was added last.
  void set_last_lane(int lane, u64 code);

  // Copies of some of the calls.
  Calls picked(std::span<const size_t> indices) const;
  Calls where(const std::function<bool(size_t call)>& is_wanted) const;
  Calls with_operands_of(const u32* call) const;
  // `count` calls: these, from `first` on and round again.
  Calls cycled(size_t count, size_t first = 0) const;
  // The numbers of the calls that have each scale and zero point. An array has only one of each.
  std::map<std::pair<u32, int>, std::vector<size_t>> by_operands() const;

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
  u64 excluded = 0;                  // By the domain.
  bool complete = false;             // No sweep could add anything: every lane has had every value.
  std::vector<size_t> batch_starts;  // After the first. No array holds calls of two batches.

  void for_each_batch(const std::function<void(const Calls&, size_t first)>& use) const;
};

// The witnesses and, unless the level is `witnesses`, the boundaries in mixed lanes.
DirectedCalls directed_calls(const Case& subject_case, InputLevel level);

// The source codes, all inside the domain, that the directed calls have under one setting.
std::vector<u64> directed_values(const Contract& contract, u32 setting_index);

// Adds the call that a sweep makes at this index.
void add_sweep_call(Calls& calls, u64 index);

}  // namespace convcheck
