#include "check/check_sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace convcheck {
namespace {

void blame_checker(const Calls& calls, size_t call, std::string message, Judgement& judgement) {
  Finding finding = finding_for(FindingKind::checker, calls.contract(), calls.operands(call));
  finding.message = std::move(message);
  judgement.add_once(std::move(finding));
}

class SweepCheck {
 public:
  SweepCheck(Sweep& sweep, Executor& subject, SweepOutcome& outcome)
      : sweep_(sweep), subject_(subject), outcome_(outcome), judgement_(outcome.judgement) {}

  // Returns whether it found anything.
  bool check(SweepRange range) {
    const size_t findings = judgement_.findings.size();
    const Tally tally = subject_.run_sweep(sweep_, range, judgement_);
    judgement_.inputs += tally.calls;
    judgement_.digest += tally.digest;
    judgement_.wrong_results += tally.wrong_results;
    outcome_.excluded += tally.excluded;
    account_for(range, tally);
    bool has_faults = false;
    for (const SweptKind& each : swept_kinds) {
      const FaultCount& faults = tally.*each.faults;
      if (faults.count == 0) continue;
      has_faults = true;
      judgement_.failures[each.kind] += faults.count;
      const u64 first = ~faults.inverted_first;
      const bool is_new = !last_faults_.contains(each.kind);
      if (is_new) reproduce(each.kind, {range, first});
      if (is_new && faults.count == 1) last_faults_[each.kind].reset();
      if (!is_new || faults.count > 1) last_faults_[each.kind] = {range, faults.after_last - 1};
    }
    return has_faults || judgement_.findings.size() != findings;
  }

  void reproduce_last_faults() {
    for (const auto& [kind, last] : last_faults_) {
      if (last) reproduce(kind, *last);
    }
  }

 private:
  struct SweptCall {
    SweepRange range;
    u64 index = 0;
  };

  void account_for(SweepRange range, const Tally& tally) {
    if (tally.unreproduced.count != 0) {
      Calls call(outcome_.faulty.contract());
      sweep_.add_call(call, ~tally.unreproduced.inverted_first);
      blame_checker(call, 0,
                    fmt::format("a fault in the {} inputs from this one on did not show again "
                                "when they ran a second time",
                                sweep_unit),
                    judgement_);
    }
    if (tally.calls + tally.excluded != range.size()) {
      judgement_.add_once({.kind = FindingKind::checker,
                           .message = fmt::format("the sweep accounts for {} of {} inputs",
                                                  tally.calls + tally.excluded, range.size())});
    }
  }

  // The judge must see for itself what the sweep saw.
  void reproduce(FindingKind kind, const SweptCall& call) {
    const size_t number = outcome_.faulty.size();
    sweep_.add_call(outcome_.faulty, call.index);
    judgement_.faults.push_back({number, kind});
    const std::vector<Finding> findings = subject_.replay(sweep_, call.range, call.index).findings;
    const auto seen = std::ranges::find(findings, kind, &Finding::kind);
    if (seen != findings.end()) return judgement_.findings.push_back(*seen);
    blame_checker(outcome_.faulty, number,
                  fmt::format("the sweep saw a {} fault at this input, which did not show again "
                              "when it ran alone",
                              word(kind)),
                  judgement_);
  }

  Sweep& sweep_;
  Executor& subject_;
  SweepOutcome& outcome_;
  Judgement& judgement_;
  // For each kind seen so far: its last fault, unless that is also its first.
  std::map<FindingKind, std::optional<SweptCall>> last_faults_;
};

}  // namespace

void audit_sweep(Sweep& sweep, const Calls& calls, Executor& subject, SweepOutcome& outcome) {
  if (const std::optional<size_t> disputed = sweep.audit(calls, subject)) {
    blame_checker(calls, *disputed, "the sweep's copy of the oracle disagrees with the CPU's",
                  outcome.judgement);
  }
}

void check_sweep(Sweep& sweep, Executor& subject, SweepLimits limits, SweepOutcome& outcome,
                 const std::function<void()>& report) {
  SweepCheck check(sweep, subject, outcome);
  const u64 step = std::min(limits.step, subject.sweep_step(sweep));
  for (const SweepRange part : sweep.parts()) {
    const u64 end = std::min(part.end, limits.end);
    for (u64 first = part.first; first < end; first += step) {
      if (check.check({first, std::min(first + step, end)})) report();
    }
  }
  check.reproduce_last_faults();
  outcome.is_whole = true;
}

}  // namespace convcheck
