#include "run/check_row.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/spans.hpp"
#include "inputs/constants.hpp"
#include "judge/statistics.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

constexpr size_t most_samples_of_a_path = 4;

bool has_finding(const Row& row, FindingKind kind) {
  return std::any_of(row.findings.begin(), row.findings.end(),
                     [&](const Finding& finding) { return finding.kind == kind; });
}

void add_checker_finding(Row& row, const Calls& calls, size_t call, std::string message) {
  row.findings.push_back(finding_for(FindingKind::checker, calls.contract(), calls.operands(call)));
  row.findings.back().message = std::move(message);
}

// Keeps a few outputs that no rule fixes.
void add_samples(const Calls& calls, const std::vector<u32>& results, bool constant, Row& row) {
  const Contract& contract = calls.contract();
  size_t kept = 0;
  for (size_t call = 0; call < calls.size() && kept < most_samples_of_a_path; ++call) {
    for (int lane = 0; lane < contract.lane_count && kept < most_samples_of_a_path; ++lane) {
      const u64 in = source_lane(contract, calls.operands(call), lane);
      const Expected<u64> expected = expected_lane(contract, calls.operands(call), lane);
      if (is_determined(contract, expected) || expected.code != expected.other) continue;
      const u64 out =
          result_lane(contract, &results[call * static_cast<size_t>(contract.dst_words)], lane);
      row.samples.push_back({pattern_text(contract.conversion.from, in),
                             pattern_text(target(contract.conversion), out), constant});
      ++kept;
    }
  }
}

// A constant counts as a mismatch of its own only where the same input is right at run time.
void check_constants(const Case& subject_case, LoadedSubject& subject, Row& row) {
  const Calls calls = constant_calls(subject_case);
  const auto dst_words = static_cast<size_t>(subject_case.contract.dst_words);
  const std::vector<u32> at_run_time = subject.results(calls);
  add_samples(calls, at_run_time, false, row);
  const std::optional<std::vector<u32>> as_constants = subject.constant_results(calls.size());
  if (!as_constants) return;
  const std::vector<u32>& folded = *as_constants;
  add_samples(calls, folded, true, row);
  Judgement fresh;
  for (size_t call = 0; call < calls.size(); ++call) {
    Judgement plain;
    Judgement repeated;
    judge_result(calls, call, &at_run_time[call * dst_words], plain);
    const bool is_news = plain.mismatches == 0 || row.mismatches == 0;
    judge_result(calls, call, &folded[call * dst_words], is_news ? fresh : repeated);
    row.digest += repeated.digest;
  }
  row.mismatches += fresh.mismatches;
  row.digest += fresh.digest;
  for (Finding& finding : fresh.findings) {
    finding.constant = true;
    row.findings.push_back(std::move(finding));
  }
}

void add_shape_faults(Judgement faults, Row& row) {
  row.mismatches += faults.mismatches;
  row.clobbers += faults.clobbers;
  row.overruns += faults.overruns;
  std::ranges::move(faults.findings, std::back_inserter(row.findings));
}

void audit_oracle(const Calls& calls, LoadedSubject& subject, Row& row) {
  std::optional<size_t> disputed;
  subject.audit(calls, [&](size_t first, std::span<const u32> words) {
    if (!disputed) disputed = first_disputed_call(calls, first, words);
  });
  if (disputed) {
    add_checker_finding(row, calls, *disputed,
                        "the sweep's copy of the oracle disagrees with the CPU's");
  }
}

// The judge must see for itself what the sweep saw at its first and last sighting.
void reproduce(const Sightings& sightings, FindingKind kind, const Contract& contract,
               LoadedSubject& subject, Row& row) {
  if (sightings.count == 0) return;
  const bool is_new = !has_finding(row, kind);
  const u64 first = ~sightings.inverted_first;
  for (const u64 index : std::set{first, sightings.after_last - 1}) {
    Calls calls(contract);
    add_sweep_call(calls, index);
    const std::vector<Finding> findings = subject.check_sweep_call(calls, index).findings;
    const auto seen = std::find_if(findings.begin(), findings.end(),
                                   [&](const Finding& finding) { return finding.kind == kind; });
    if (seen == findings.end()) {
      return add_checker_finding(
          row, calls, 0,
          fmt::format(
              "the sweep saw a {} fault at this input, which did not show again when it ran alone",
              word(kind)));
    }
    if (is_new) row.findings.push_back(*seen);
  }
}

void check_sweep(const Contract& contract, LoadedSubject& subject, Row& row) {
  const Tally tally = subject.sweep();
  reproduce(tally.mismatches, FindingKind::value, contract, subject, row);
  reproduce(tally.clobbers, FindingKind::clobber, contract, subject, row);
  reproduce(tally.overruns, FindingKind::overrun, contract, subject, row);
  if (tally.unreproduced.count != 0) {
    Calls calls(contract);
    add_sweep_call(calls, ~tally.unreproduced.inverted_first);
    add_checker_finding(row, calls, 0,
                        fmt::format("a fault in the {} inputs from this one on did not show again "
                                    "when they ran a second time",
                                    span_length));
  }
  const u64 due = u64{span_count(contract)} * span_length;
  if (tally.calls + tally.excluded != due) {
    row.findings.push_back({.kind = FindingKind::checker,
                            .message = fmt::format("the sweep accounts for {} of its {} inputs",
                                                   tally.calls + tally.excluded, due)});
  }
  // A full sweep repeats the directed inputs, so its counts stand for theirs, unless it saw
  // nothing: a fault may need the other poison, or particular neighbours.
  const bool repeats = sweep_kind(contract) != SweepKind::directed;
  const auto combine = [&](std::uint64_t& count, u64 swept) {
    count = swept + (repeats && swept != 0 ? 0 : count);
  };
  combine(row.inputs, tally.calls);
  combine(row.excluded, tally.excluded);
  combine(row.mismatches, tally.mismatches.count);
  combine(row.clobbers, tally.clobbers.count);
  combine(row.overruns, tally.overruns.count);
  row.digest += tally.digest;
  if (repeats) row.coverage = Coverage::exhaustive;
}

}  // namespace

Row check_row(const Job& job, LoadedSubject& subject) {
  const Case& subject_case = *job.subject_case;
  const Contract& contract = subject_case.contract;
  const DirectedCalls directed = directed_calls(subject_case, job.level);
  const Judgement judgement = subject.check(directed.calls);

  Row row = job.row;
  enter_in_row(judgement, row);
  row.excluded = directed.excluded;
  row.coverage = directed.complete ? Coverage::exhaustive : Coverage::sampled;
  if (judgement.judged == 0 && row.findings.empty()) {
    row.reason = Reason::no_inputs;
    row.coverage = Coverage::none;
    row.message = subject_case.witnesses.empty() && job.level == InputLevel::witnesses
                      ? "the case has no witnesses; run it with --inputs quick"
                      : "the case's domain and NaN rule leave none of its inputs to judge";
    return row;
  }

  if (is_swept(job)) {
    if (!sweep_takes_answers(contract)) audit_oracle(directed.calls, subject, row);
    check_sweep(contract, subject, row);
  }
  if (job.level != InputLevel::witnesses) {
    check_constants(subject_case, subject, row);
    add_shape_faults(subject.check_shapes(directed.calls), row);
  }
  // Every input is tried, but with only some of its random words or run-time operands.
  if (contract.random != RandomLayout::none || contract.scales.open || contract.zero_points.open)
    row.coverage = Coverage::sampled;
  if (contract.random == RandomLayout::opaque) {
    row.statistical = true;
    for (Finding& finding :
         judge_statistics(contract, [&](const Calls& calls) { return subject.results(calls); })) {
      row.findings.push_back(std::move(finding));
    }
  }
  row.status = row.findings.empty() ? Status::pass : Status::fail;
  return row;
}

}  // namespace convcheck
