#include "ledger/verdict.hpp"

#include <algorithm>
#include <numeric>

#include "ledger/devices.hpp"

namespace convcheck {
namespace {

bool run_is_verified(const Ledger& ledger) {
  const auto is_gap = [&](const Row& row) {
    return !is_verified_by_device(ledger, row) && row.reason != Reason::needs_arch &&
           !row.not_offered;
  };
  if (!ledger.complete || std::ranges::any_of(ledger.results, is_gap)) return false;
  // Chance alone may leave a shard with nothing to run. The gate sees all the shards.
  if (ledger.shard.count > 1) return true;
  const auto is_idle = [](const RowTotals& each) {
    return each.rows() > 0 && each.verified() == 0;
  };
  return !ledger.results.empty() && std::ranges::none_of(totals_by_device(ledger), is_idle);
}

}  // namespace

RowVerdict verdict_of(const Row& row) {
  switch (row.status) {
    case Status::unverified: return RowVerdict::unverified;
    case Status::fail:
      if (!row.known) return RowVerdict::failure;
      return row.reason == Reason::none ? RowVerdict::known_failure : RowVerdict::unverified;
    case Status::pass: break;
  }
  if (!row.findings.empty() || row.failures.any()) return RowVerdict::failure;
  if (row.unexpected_pass) return RowVerdict::unexpected_pass;
  return row.inputs == 0 ? RowVerdict::unverified : RowVerdict::pass;
}

bool is_verified_by_device(const Ledger& ledger, const Row& row) {
  return is_verified(row) && device_of(ledger, row).unusable.empty();
}

void RowTotals::add(const Row& row) {
  ++counts_.at(static_cast<size_t>(verdict_of(row)));
  if (is_sampled_pass(row)) ++sampled_passes_;
}

size_t RowTotals::rows() const {
  return std::accumulate(counts_.begin(), counts_.end(), size_t{0});
}

RowTotals totals_of(const Ledger& ledger) {
  RowTotals totals;
  for (const Row& row : ledger.results) totals.add(row);
  return totals;
}

std::vector<RowTotals> totals_by_device(const Ledger& ledger) {
  std::vector<RowTotals> totals(ledger.devices.size());
  for (const Row& row : ledger.results) totals.at(device_index(ledger, row.device)).add(row);
  return totals;
}

ExitCode run_exit_code(const Ledger& ledger, bool allow_unverified) {
  if (std::ranges::any_of(ledger.results, is_red)) return ExitCode::failed;
  return allow_unverified || run_is_verified(ledger) ? ExitCode::ok : ExitCode::not_verified;
}

}  // namespace convcheck
