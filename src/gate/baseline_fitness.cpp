// A case that the baseline lacks could be removed or weakened unnoticed, so a baseline with gaps is
// refused.
#include <algorithm>

#include "gate/checks.hpp"
#include "ledger/order.hpp"
#include "ledger/shard.hpp"
#include "report/escape.hpp"

namespace convcheck {
namespace {

Listing filtered_cases(const Ledger& baseline, const Policy& policy) {
  Listing listing{"Cases that --filter left out"};
  for (const CaseRows& each : rows_by_case(baseline)) {
    const std::string& id = each.entry->id;
    const auto leaves_out = [&](const LedgerPart& part) {
      return !matches_filters(part.asked.filters, id);
    };
    const auto waives = [&](const Waiver& waiver) {
      return waiver.when.empty() && waiver.covers(id);
    };
    const auto was_tried = [](const Row& row) { return row.reason != Reason::no_device; };
    if (std::ranges::none_of(each.rows, was_tried) &&
        std::ranges::any_of(baseline.parts, leaves_out) &&
        std::ranges::none_of(policy.waivers, waives)) {
      listing.items.push_back({id});
    }
  }
  return listing;
}

}  // namespace

void require_fit_baseline(const Ledger& baseline, const Policy& policy, std::string_view name) {
  GateDecision faults;
  check_runs_are_whole(baseline, faults);
  check_runners_worked(baseline, policy, faults);
  faults.add(ExitCode::not_verified, filtered_cases(baseline, policy));
  if (faults.exit_code() == ExitCode::ok) return;

  constexpr size_t most_named = 10;
  std::string message = std::string(name) + ": error: this cannot serve as a baseline\n";
  for (GateRemark& remark : faults.remarks) {
    if (remark.severity == ExitCode::ok) continue;
    message += log_lines(listing_heading(remark.listing), "  ");
    remark.listing.items.resize(std::min(remark.listing.items.size(), most_named));
    message += log_lines(items_text(remark.listing), "  ");
  }
  throw InputError(message +
                   "  help: give every shard of a finished run of all the cases; run the target "
                   "branch again if there is none");
}

}  // namespace convcheck
