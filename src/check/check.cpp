#include "check/check.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "check/company.hpp"
#include "check/row_parts.hpp"

namespace convcheck {
namespace {

// Records for calls of which only `dst` is known, as if both runs had left the source alone.
std::vector<u32> records_of(const Calls& calls, std::span<const u32> results) {
  const auto dst_words = static_cast<size_t>(calls.contract().dst_words);
  std::vector<u32> records;
  for (size_t run = 0; run < calls.size() * runs_per_call; ++run) {
    const size_t call = run / runs_per_call;
    std::ranges::copy(results.subspan(call * dst_words, dst_words), std::back_inserter(records));
    std::ranges::copy(calls.words(call, 1), std::back_inserter(records));
    records.push_back(0);
  }
  return records;
}

class RowCheck {
 public:
  RowCheck(const Spec& spec, Executor& subject, Sweep* sweep, const CheckRequest& request,
           const std::function<void()>& report, Row& row)
      : spec_(spec),
        subject_(subject),
        sweep_(sweep),
        request_(request),
        report_(report),
        blank_(row),
        row_(row),
        parts_(spec.contract()),
        directed_{Calls(spec.contract())},
        company_(spec, subject, directed_.calls, parts_.directed) {
    parts_.counts_shapes = spec.array_plan().counts_shapes;
  }

  // False if there was nothing to judge.
  bool run() {
    if (request_.only_swept_calls != 0) {
      run_sweep({.end = request_.only_swept_calls});
      return true;
    }
    check_directed(InputLevel::witnesses);
    parts_.witnessed = parts_.directed;
    if (request_.level == InputLevel::witnesses) {
      if (has_judged()) check_statistics();
      return has_judged();
    }
    if (request_.expects_to_stop) check_in_growing_samples();
    check_directed(request_.level);
    if (!has_judged()) return false;
    check_constants();

    // Pinned counts must keep holding, so new surroundings are tried only where the known ones
    // have not shown that surroundings matter.
    const bool tries_more = blame_directed(FindingKind::value).on_company.empty();
    RightCalls right = check_lane_patterns(tries_more);
    if (tries_more) phase(&Executor::check_positions, right, parts_.surroundings);
    if (request_.level == InputLevel::exhaustive) audit_and_sweep();
    check_statistics();
    phase(&Executor::check_shapes, right, parts_.shapes);
    if (tries_more && parts_.shapes.failures[FindingKind::value] == 0)
      phase(&Executor::check_ends, right, parts_.surroundings);
    if (request_.sweeps_if_wrong && has_counted_faults()) audit_and_sweep();
    // Last, because a fault ends the process. A write outside an array would be one too.
    if (row_.failures[FindingKind::overrun] == 0)
      phase(&Executor::check_fences, right, parts_.surroundings);
    parts_.is_exhaustive = !spec_.is_always_sampled() &&
                           (directed_.complete || (parts_.sweep.is_whole && parts_.sweep_repeats));
    return true;
  }

  void update_row() {
    parts_.changed_fp_state = subject_.changed_fp_state();
    row_ = parts_.added_to(blank_);
  }

 private:
  void report() {
    update_row();
    report_();
  }

  void phase(void (Executor::*check)(const RightCalls&, Judgement&), const RightCalls& right,
             Judgement& judgement) {
    const u64 inputs = judgement.inputs;
    (subject_.*check)(right, judgement);
    if (judgement.inputs != inputs) report();
  }

  bool has_judged() const { return parts_.directed.judged != 0 || !row_.findings.empty(); }

  bool has_counted_faults() const { return parts_.quick_counts().failures.any(); }

  // Other phases have the same inputs, and should find the same. If they do not, these count.
  void keep_as_repeats(Judgement judgement) {
    for (const Finding& finding : judgement.findings) {
      if (!is_counted(finding.kind)) parts_.surroundings.add_once(finding);
    }
    std::erase_if(judgement.findings, [](const Finding& one) { return !is_counted(one.kind); });
    parts_.repeats.add(std::move(judgement));
  }

  void check_directed(InputLevel level) {
    directed_ = spec_.directed(level);
    Judgement judgement;
    directed_.for_each_batch(
        [&](const Calls& batch, size_t first) { judgement.add(subject_.check(batch), first); });
    keep_as_repeats(std::exchange(parts_.directed, std::move(judgement)));
    parts_.excluded = directed_.excluded;
    if (directed_.calls.size() != 0) report();
  }

  // If the subject then stops among the directed calls, these findings stand in for theirs.
  void check_in_growing_samples() {
    const Calls all = spec_.directed(request_.level).calls;
    u64 draws = 0;
    for (size_t count = 1; count < all.size() / 4; count += count / 2 + 1) {
      Calls sample(spec_.contract());
      while (sample.size() < count) sample.add_copy(all.operands(mix(++draws) % all.size()));
      parts_.directed.add(subject_.check(sample));
      report();
    }
  }

  void check_constants() {
    const Calls calls = spec_.constants();
    const std::vector<u32> at_run_time = subject_.results(calls);
    parts_.samples = spec_.samples(calls, at_run_time);
    const std::optional<std::vector<u32>> folded = subject_.constant_results(calls.size());
    if (!folded) return;
    for (Sample sample : spec_.samples(calls, *folded)) {
      sample.constant = true;
      parts_.samples.push_back(std::move(sample));
    }

    Judgement plain;
    spec_.judge(calls, 0, records_of(calls, at_run_time), plain);
    const std::vector<bool> is_wrong = faulty_calls(plain, calls.size(), {FindingKind::value});
    const std::vector<u32> records = records_of(calls, *folded);
    const size_t size = records.size() / calls.size();
    for (size_t call = 0; call < calls.size(); ++call) {
      Judgement one;
      spec_.judge(calls, call, std::span(records).subspan(call * size, size), one);
      for (Finding& finding : one.findings) finding.constant = true;
      const u64 digest = std::exchange(one.digest, 0);
      if (spec_.digests_constants() || (one.failures[FindingKind::value] != 0 && !is_wrong[call]))
        parts_.constants.digest += digest;
      (is_wrong[call] ? parts_.repeats : parts_.constants).add(std::move(one));
    }
    report();
  }

  const Blame& blame_directed(FindingKind kind) {
    const auto [entry, is_new] = directed_blame_.try_emplace(kind);
    if (is_new) entry->second = company_.blame(directed_.calls, parts_.directed, kind);
    return entry->second;
  }

  RightCalls check_lane_patterns(bool counts_faults) {
    const SurroundingCalls calls = spec_.surroundings(directed_.calls);
    // In one launch, since each waits for its turn on a busy GPU.
    Calls all = calls.classes;
    all.add_all(calls.specials);
    all.add_all(calls.patterns);
    const Judgement seen = subject_.check(all);
    if (counts_faults && !seen.findings.empty()) count_pattern_faults(all, seen);
    const std::vector<bool> wrong = faulty_calls(seen, all.size(), {FindingKind::value});
    size_t next = 0;
    const auto right_ones = [&](const Calls& some) {
      return some.where([&](size_t) { return !wrong[next++]; });
    };
    return {directed_.calls,
            parts_.directed,
            right_ones(calls.classes),
            right_ones(calls.specials),
            right_ones(calls.patterns),
            [this] { report(); }};
  }

  void count_pattern_faults(const Calls& calls, const Judgement& seen) {
    keep_as_repeats(seen);
    report();

    const Blame blame = company_.blame(calls, seen, FindingKind::value);
    Judgement in_company = subject_.check(calls.picked(blame.on_company));
    describe_new_findings(in_company, 0, [](size_t, const Finding&) {
      return "each input is right beside other values";
    });
    parts_.surroundings.add(std::move(in_company));
    report();
  }

  void audit_and_sweep() {
    constexpr u64 careful_step = 1 << 22;
    if (sweep_ == nullptr) return;
    audit_sweep(*sweep_, directed_.calls, subject_, parts_.sweep);
    parts_.sweep_repeats = sweep_->repeats_directed_inputs();
    parts_.beyond_sweep = parts_.directed;
    run_sweep(request_.expects_to_stop ? SweepLimits{.step = careful_step} : SweepLimits{});
    for (const CountedKind& each : counted_kinds) {
      if (parts_.sweep.judgement.failures[each.kind] != 0) compare_with_sweep(each);
    }
    report();
  }

  void run_sweep(SweepLimits limits) {
    check_sweep(*sweep_, subject_, limits, parts_.sweep, [this] { report(); });
  }

  // Which of the directed faults of one kind does the sweep's count not include?
  void compare_with_sweep(const CountedKind& each) {
    const Blame& blame = blame_directed(each.kind);
    const bool has_company_faults =
        !blame.on_company.empty() || parts_.surroundings.failures[each.kind] != 0;
    if (has_company_faults && sweep_has_company_faults(each.kind))
      parts_.swept_in_company.insert(each.kind);
    // A sweep gives each input only some random words, and one poison.
    const u64 most_swept_inputs =
        parts_.sweep.judgement.failures[each.kind] * static_cast<u64>(spec_.contract().lane_count);
    if (blame.faulty_inputs > most_swept_inputs) return;
    parts_.beyond_sweep.failures[each.kind] =
        parts_.swept_in_company.contains(each.kind) ? 0 : blame.on_company.size();
  }

  bool sweep_has_company_faults(FindingKind kind) {
    constexpr size_t sample_size = 1 << 15;
    const SweepOutcome& swept = parts_.sweep;
    if (!company_.blame(swept.faulty, swept.judgement, kind).on_company.empty()) return true;
    const u64 end = sweep_->parts().back().end;
    Calls sample(spec_.contract());
    while (sample.size() < sample_size) sweep_->add_call(sample, mix(sample.size() + 1) % end);
    return !company_.blame(sample, subject_.check(sample), kind).on_company.empty();
  }

  void check_statistics() {
    const std::optional<std::vector<Finding>> findings = spec_.judge_statistics(subject_);
    if (!findings) return;
    parts_.is_statistical = true;
    parts_.statistics = *findings;
    report();
  }

  const Spec& spec_;
  Executor& subject_;
  Sweep* sweep_;
  const CheckRequest& request_;
  const std::function<void()>& report_;
  const Row blank_;
  Row& row_;
  RowParts parts_;
  DirectedCalls directed_;
  CompanyTest company_;
  std::map<FindingKind, Blame> directed_blame_;
};

}  // namespace

void check(const Spec& spec, Executor& subject, Sweep* sweep, const CheckRequest& request,
           const std::function<void()>& report, Row& row) {
  RowCheck check(spec, subject, sweep, request, report, row);
  bool has_judged = false;
  try {
    has_judged = check.run();
  } catch (...) {
    check.update_row();
    throw;
  }
  check.update_row();
  if (has_judged) {
    row.status = row.findings.empty() ? Status::pass : Status::fail;
    return;
  }
  row.reason = Reason::no_inputs;
  row.coverage = Coverage::none;
  row.message = spec.subject_case().witnesses.empty() && request.level == InputLevel::witnesses
                    ? "the case has no witnesses; run it with --inputs quick"
                    : "the case's domain and NaN rule leave none of its inputs to judge";
}

}  // namespace convcheck
