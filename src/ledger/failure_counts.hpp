// How many calls failed, for each counted kind of finding.
#pragma once

#include <array>
#include <cstdint>

#include "ledger/vocabulary.hpp"

namespace convcheck {

class FailureCounts {
 public:
  // Both throw std::out_of_range for a kind that is not counted.
  std::uint64_t& operator[](FindingKind kind) { return counts_.at(counted_index(kind)); }
  std::uint64_t operator[](FindingKind kind) const { return counts_.at(counted_index(kind)); }

  FailureCounts& operator+=(const FailureCounts& more) {
    for (size_t kind = 0; kind < counts_.size(); ++kind) counts_[kind] += more.counts_[kind];
    return *this;
  }

  bool any() const { return *this != FailureCounts{}; }
  bool operator==(const FailureCounts&) const = default;

 private:
  std::array<std::uint64_t, counted_kinds.size()> counts_{};
};

}  // namespace convcheck
