#include "run/two_builds.hpp"

#include <fmt/core.h>

#include "ledger/verdict.hpp"

namespace convcheck {
namespace {

// A known failure need only show in one build.
int badness(const Row& row) {
  switch (verdict_of(row)) {
    case RowVerdict::pass: return 0;
    case RowVerdict::unexpected_pass: return 1;
    case RowVerdict::known_failure: return 2;
    case RowVerdict::unverified: return 3;
    case RowVerdict::failure: break;
  }
  return 4;
}

// So that a baseline shows the growth of either.
void add_faults(Row& sum, const Row& more) {
  sum.failures += more.failures;
  for (Counts Row::*part : {&Row::witnessed, &Row::directed, &Row::swept})
    (sum.*part).failures += (more.*part).failures;
  sum.findings.insert(sum.findings.end(), more.findings.begin(), more.findings.end());
}

}  // namespace

Row joined_row(BuiltRow plain, BuiltRow specific) {
  const bool are_alike = badness(plain.row) == badness(specific.row) &&
                         plain.row.digest == specific.row.digest &&
                         plain.row.failures == specific.row.failures &&
                         plain.row.findings.size() == specific.row.findings.size();
  // Weighted, so that it also changes if the two builds change places.
  const std::uint64_t digest =
      are_alike ? plain.row.digest : plain.row.digest + 3 * specific.row.digest;
  const bool specific_is_worse = badness(specific.row) > badness(plain.row);
  BuiltRow& worse = specific_is_worse ? specific : plain;
  const BuiltRow& other = specific_is_worse ? plain : specific;
  Row row = std::move(worse.row);
  row.digest = digest;
  row.coverage = std::min(row.coverage,
                          other.row.coverage == Coverage::none ? row.coverage : other.row.coverage);
  std::string remark = fmt::format("built for {} and for {}", plain.target, specific.target);
  if (!are_alike && row.status != Status::pass) {
    const bool both_fail = row.status == Status::fail && other.row.status == Status::fail;
    if (both_fail) add_faults(row, other.row);
    remark = both_fail ? remark + ", whose faults are added up"
                       : fmt::format("this is the build for {}; the one for {} is: {}",
                                     worse.target, other.target, word(other.row.status));
  }
  row.message += (row.message.empty() ? "" : "; ") + remark;
  return row;
}

}  // namespace convcheck
