#include "gate/row_change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ledger/devices.hpp"
#include "ledger/shard.hpp"
#include "report/explain.hpp"
#include "strictness/narrowing.hpp"

namespace convcheck {
namespace {

Counts whole(const Row& row) { return {row.inputs, row.failures}; }

// Only failing rows count their parts, and none did in convcheck 0.1.0.
bool has_parts(const Row& row) { return row.directed != Counts{} || row.swept != Counts{}; }

size_t findings_of(const Row& row, FindingKind kind) {
  return std::ranges::count(row.findings, kind, &Finding::kind);
}

bool stopped_early(const Row& row) {
  using enum FindingKind;
  return std::ranges::any_of(std::array{build, crash, timeout, result_type},
                             [&](FindingKind kind) { return findings_of(row, kind) != 0; });
}

// `auto` sweeps some cases and not others.
int depth_of(InputLevel level) {
  switch (level) {
    case InputLevel::witnesses: return 0;
    case InputLevel::quick: return 1;
    case InputLevel::automatic: return 2;
    case InputLevel::exhaustive: return 3;
  }
  std::abort();
}

bool is_newly_swept(const RowInRun& old, const RowInRun& now) {
  if (now.row.swept.inputs == 0) return false;
  if (has_parts(old.row)) return old.row.swept.inputs == 0;
  if (old.asked.inputs == InputLevel::exhaustive) return false;
  const bool ran_fewer = old.row.inputs < now.row.swept.inputs;
  if (old.row.status == Status::pass) return ran_fewer && old.entry.demands == now.entry.demands;
  // A failing row with no parts is from a release whose `auto` did not sweep on the CPU.
  return ran_fewer || old.row.coverage != Coverage::exhaustive;
}

bool runs_the_same_code(const CaseEntry& old, const CaseEntry& now) {
  return old.sources == now.sources &&
         (old.digest == now.digest ||
          (old.strictness && now.strictness && !old.strictness->code.empty() &&
           old.strictness->code == now.strictness->code));
}

class FaultComparison {
 public:
  FaultComparison(const RowInRun& old, const RowInRun& now)
      : old_(old),
        now_(now),
        added_(only_in(now.entry.witnesses, old.entry.witnesses).size()),
        removed_(only_in(old.entry.witnesses, now.entry.witnesses).size()) {}

  // Like is compared with like: each part that both rows have, and the totals if both or neither
  // include a sweep.
  std::vector<std::string> run() {
    const Row& old = old_.row;
    const Row& now = now_.row;
    const bool newly_swept = is_newly_swept(old_, now_);
    if (has_parts(old) && has_parts(now)) {
      compare(old.directed, now.directed, "directed input");
    } else if (newly_swept) {
      compare(whole(old), now.directed, "directed input");
    }
    if (old.swept.inputs != 0 && now.swept.inputs != 0)
      compare(old.swept, now.swept, "swept input", false);
    const bool lost_its_sweep = old.swept.inputs != 0 && has_parts(now) && now.swept.inputs == 0;
    if (found_.empty() && !newly_swept && !lost_its_sweep) compare(whole(old), whole(now), "input");
    compare_kinds(newly_swept);
    return std::move(found_);
  }

 private:
  // How many more faults the new witnesses can explain: one each, unless a witness repeats another
  // input or converts rightly.
  std::uint64_t allowance(const CountedKind& each) const {
    const Row& old = old_.row;
    const Row& now = now_.row;
    if (old.status == Status::pass) return 0;
    const auto gain = [&](std::uint64_t before, std::uint64_t after) {
      return after + removed_ - std::min(before, after + removed_);
    };
    const bool by_parts = has_parts(now) && (has_parts(old) || is_newly_swept(old_, now_));
    const std::uint64_t more_inputs =
        gain(has_parts(old) && by_parts ? old.directed.inputs : old.inputs,
             by_parts ? now.directed.inputs : now.inputs);
    const std::uint64_t most = std::min(added_, more_inputs);
    return has_parts(now) ? std::min(most, gain(old.witnessed.failures[each.kind],
                                                now.witnessed.failures[each.kind]))
                          : most;
  }

  void compare(const Counts& old, const Counts& now, std::string_view input,
               bool has_witnesses = true) {
    // Fewer inputs can hide that other code is wrong on more of them.
    const bool judges_shares =
        now.inputs < old.inputs && !runs_the_same_code(old_.entry, now_.entry);
    for (const CountedKind& each : counted_kinds) {
      const std::uint64_t before = old.failures[each.kind];
      const std::uint64_t after = now.failures[each.kind];
      const bool is_more = after > before && after - before > (has_witnesses ? allowance(each) : 0);
      const bool is_larger_share = judges_shares && old.inputs - now.inputs > removed_ &&
                                   static_cast<long double>(after) * old.inputs >
                                       static_cast<long double>(before) * now.inputs;
      if (!is_more && !is_larger_share) continue;
      found_.push_back(fmt::format("{} were {} of {}, and are {} of {}", each.plural,
                                   count_text(before), counted(old.inputs, input),
                                   count_text(after), count_text(now.inputs)));
    }
  }

  void compare_kinds(bool newly_swept) {
    // A first sweep may come upon a failure that the case has declared all along.
    const bool was_declared = newly_swept && old_.entry.known_failures == now_.entry.known_failures;
    // Another release may list more findings of one fault.
    const bool lists_alike = old_.entry.strictness.has_value() == now_.entry.strictness.has_value();
    for (size_t index = 0; index < words<FindingKind>.size(); ++index) {
      const auto kind = static_cast<FindingKind>(index);
      const size_t before = findings_of(old_.row, kind);
      const size_t after = findings_of(now_.row, kind);
      const bool is_new = before == 0 && !(is_counted(kind) && was_declared);
      const bool is_more = !is_counted(kind) && (lists_alike || kind == FindingKind::codegen);
      if (after > before && (is_new || is_more)) {
        found_.push_back(before == 0 ? fmt::format("it had no {} finding", word(kind))
                                     : fmt::format("{} findings were {}, and are {}", word(kind),
                                                   before, after));
      }
    }
  }

  const RowInRun& old_;
  const RowInRun& now_;
  std::uint64_t added_;  // Witnesses, as is the next.
  std::uint64_t removed_;
  std::vector<std::string> found_;
};

}  // namespace

RowInRun in_its_run(const Ledger& merged, const CaseEntry& entry, const Row& row) {
  RowInRun found{entry, row, {.inputs = InputLevel::witnesses}};
  for (const LedgerPart& part : merged.parts) {
    if (std::ranges::count(part.devices, row.device) != 0 &&
        is_selected(entry.id, part.asked, part.shard) &&
        depth_of(part.asked.inputs) >= depth_of(found.asked.inputs)) {
      found.asked = part.asked;
    }
  }
  if (found.asked.inputs == InputLevel::automatic &&
      traits_of(device_of(merged, row).kind).sweeps_every_case) {
    found.asked.inputs = InputLevel::exhaustive;
  }
  return found;
}

std::vector<std::string> lost_coverage(const RowInRun& old, const RowInRun& now) {
  std::vector<std::string> found;
  // Other demands, even stricter ones, pick other inputs, and so does another generator.
  const bool cut_short =
      depth_of(now.asked.inputs) < depth_of(old.asked.inputs) || stopped_early(now.row);
  const bool alike = old.entry.demands == now.entry.demands;
  const bool is_less = now.row.coverage < old.row.coverage && (alike || cut_short);
  const bool is_fewer = now.row.inputs < old.row.inputs &&
                        ((alike && old.asked.generator == now.asked.generator) || cut_short);
  if (is_less || is_fewer) {
    found.push_back(fmt::format("{}; now {}", coverage_text(old.row), coverage_text(now.row)));
  }
  // A kernel or a function may be renamed. A change of its kind shows in the case's strictness.
  const bool takes_arrays = now.entry.strictness && !now.entry.strictness->arrays.empty();
  if (old.entry.digest != now.entry.digest && now.row.subject != old.row.subject && !takes_arrays) {
    found.push_back(fmt::format("it tested {}, and tests {}", old.row.subject, now.row.subject));
  }
  return found;
}

std::vector<std::string> added_faults(const RowInRun& old, const RowInRun& now) {
  return FaultComparison(old, now).run();
}

}  // namespace convcheck
