#include "check/row_parts.hpp"

#include <algorithm>

namespace convcheck {
namespace {

// Only wrong values are run again alone. Any other kind is news if nothing before has shown it.
bool counts_surroundings(const RowParts& parts, FindingKind kind) {
  return kind == FindingKind::value || !(parts.directed.has(kind) || parts.shapes.has(kind));
}

u64 count_without_repeats(const RowParts& parts, const CountedKind& each, bool with_sweep) {
  const auto of = [&](const Counts& counts) { return counts.failures[each.kind]; };
  const u64 swept = with_sweep ? of(parts.sweep.judgement) : 0;
  const bool stands_for_directed = swept != 0 && parts.sweep_repeats && parts.sweep.is_whole;
  const bool adds_surroundings = counts_surroundings(parts, each.kind) &&
                                 !(with_sweep && parts.swept_in_company.contains(each.kind));
  return swept + of(stands_for_directed ? parts.beyond_sweep : parts.directed) +
         of(parts.constants) + of(parts.shapes) + (adds_surroundings ? of(parts.surroundings) : 0);
}

Counts total_counts(const RowParts& parts, bool with_sweep) {
  const u64 swept = with_sweep ? parts.sweep.judgement.inputs : 0;
  Counts counts{.inputs = swept + (parts.counts_shapes ? parts.shapes.inputs : 0) +
                          (swept != 0 && parts.sweep_repeats ? 0 : parts.directed.inputs)};
  for (const CountedKind& each : counted_kinds) {
    const u64 count = count_without_repeats(parts, each, with_sweep);
    counts.failures[each.kind] = count != 0 ? count : parts.repeats.failures[each.kind];
  }
  return counts;
}

std::vector<Finding> all_findings(const RowParts& parts) {
  std::vector<Finding> all = parts.directed.findings;
  const auto add_if = [&](const Judgement& part, auto is_wanted) {
    for (const Finding& finding : part.findings) {
      if (is_wanted(finding.kind)) all.push_back(finding);
    }
  };
  const auto is_new = [&](FindingKind kind) {
    return std::ranges::count(all, kind, &Finding::kind) == 0;
  };
  const auto is_counted_or_new = [&](FindingKind kind) { return is_counted(kind) || is_new(kind); };
  add_if(parts.sweep.judgement, [&](FindingKind kind) { return !parts.directed.has(kind); });
  add_if(parts.constants, is_counted_or_new);
  add_if(parts.shapes, is_counted_or_new);
  const auto first_surrounding = std::ssize(all);
  add_if(parts.surroundings, [&](FindingKind kind) {
    return is_counted_or_new(kind) && counts_surroundings(parts, kind);
  });
  // Only the first two of a kind are printed, and this one may be all that is new about the row.
  if (first_surrounding != 0 && std::ssize(all) > first_surrounding)
    std::rotate(all.begin() + 1, all.begin() + first_surrounding,
                all.begin() + first_surrounding + 1);
  add_if(parts.repeats, [&](FindingKind kind) {
    return count_without_repeats(parts, counted_kinds.at(counted_index(kind)), true) == 0;
  });
  all.insert(all.end(), parts.statistics.begin(), parts.statistics.end());
  if (parts.changed_fp_state) {
    all.push_back(
        {.kind = FindingKind::fp_state,
         .message = "the subject left the rounding mode or the flushing of subnormals changed"});
  }
  return all;
}

}  // namespace

Counts RowParts::quick_counts() const { return total_counts(*this, false); }

Row RowParts::added_to(Row row) const {
  const Counts total = total_counts(*this, true);
  row.inputs = total.inputs;
  row.failures = total.failures;
  row.excluded = sweep.excluded + (sweep_repeats && sweep.excluded != 0 ? 0 : excluded);
  row.digest = directed.digest + sweep.judgement.digest + constants.digest +
               (counts_shapes ? shapes.digest : 0);
  row.samples = samples;
  row.statistical = is_statistical;
  row.coverage = row.inputs == 0 ? Coverage::none
                 : is_exhaustive ? Coverage::exhaustive
                                 : Coverage::sampled;
  if (!surroundings.remark.empty())
    row.message += (row.message.empty() ? "" : "; ") + surroundings.remark;
  row.findings = all_findings(*this);
  if (row.findings.empty()) return row;
  row.witnessed = witnessed;
  row.directed = quick_counts();
  row.directed.wrong_results = directed.wrong_results + constants.wrong_results +
                               shapes.wrong_results + surroundings.wrong_results;
  row.swept = sweep.judgement;
  return row;
}

}  // namespace convcheck
