// What rows amount to.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ledger/ledger.hpp"
#include "support/error.hpp"

namespace convcheck {

// Where a case ran twice on one device, the verdict that comes later in this list wins.
enum class RowVerdict { unverified, pass, known_failure, unexpected_pass, failure };

template <>
inline constexpr auto words<RowVerdict> = std::to_array<std::string_view>(
    {"UNVERIFIED", "pass", "known failure", "unexpected pass", "fail"});

// Does not trust `status` alone: a pass with findings is a failure, and a pass of no inputs is
// unverified.
RowVerdict verdict_of(const Row& row);

// It ran, whatever came of it.
inline bool is_verified(const Row& row) { return verdict_of(row) != RowVerdict::unverified; }

// A subject is compiled even for a GPU that is not there. A failure to build it is a verdict, but
// not one that a GPU gave.
bool is_verified_by_device(const Ledger& ledger, const Row& row);

// It turns a run or a gate red.
inline bool is_red(const Row& row) { return verdict_of(row) >= RowVerdict::unexpected_pass; }

// It passed, but not on every input.
inline bool is_sampled_pass(const Row& row) {
  return verdict_of(row) == RowVerdict::pass && row.coverage != Coverage::exhaustive;
}

class RowTotals {
 public:
  void add(const Row& row);
  size_t operator[](RowVerdict which) const { return counts_.at(static_cast<size_t>(which)); }
  size_t rows() const;
  size_t verified() const { return rows() - (*this)[RowVerdict::unverified]; }
  size_t sampled_passes() const { return sampled_passes_; }

 private:
  std::array<size_t, words<RowVerdict>.size()> counts_{};
  size_t sampled_passes_ = 0;
};

RowTotals totals_of(const Ledger& ledger);

// In the order of the ledger's devices.
std::vector<RowTotals> totals_by_device(const Ledger& ledger);

ExitCode run_exit_code(const Ledger& ledger, bool allow_unverified);

}  // namespace convcheck
