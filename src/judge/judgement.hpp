// The counts and findings from judging some calls.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/launch.hpp"
#include "inputs/calls.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// What became of the bits of one operand word, over the calls that changed any operand.
struct WordChanges {
  u32 ever_flipped = 0;
  u32 ever_kept = 0;
  u32 ever_left_one = 0;
  u32 ever_left_zero = 0;
};

struct Fault {
  size_t call = 0;
  FindingKind kind = FindingKind::value;
  // Its own findings, if it got any, are those of the judgement from here up to there.
  size_t first_finding = 0;
  size_t end_of_findings = 0;
};

struct Judgement : Counts {
  u64 judged = 0;  // Lane results of which anything was demanded.
  u64 digest = 0;
  std::vector<Finding> findings;  // The first few of each kind.
  std::vector<Fault> faults;      // Leaves out those that cannot be traced to one call.
  std::vector<WordChanges> changes;
  std::string remark;  // Says why a check was left out, if one was.

  // Counts one failing call. `kind` must be a counted kind.
  void add_fault(size_t call, FindingKind kind);
  // Gives the last fault a finding.
  void describe_fault(Finding finding);
  // `more` judged the calls from `first_call` on.
  void add(Judgement more, size_t first_call = 0);
  // Drops the finding if there is one of its kind already.
  void add_once(Finding finding);
  bool has(FindingKind kind) const;
};

// Starts the message of each finding, from fault number `first_fault` on, with its call's place.
void describe_new_findings(
    Judgement& judgement, size_t first_fault,
    const std::function<std::string(size_t call, const Finding& finding)>& place);

// For each of `count` calls, whether it has a fault of one of these kinds.
std::vector<bool> faulty_calls(const Judgement& judgement, size_t count,
                               std::initializer_list<FindingKind> kinds);

// Those of the calls that gave right values.
Calls right_calls(const Calls& calls, const Judgement& judgement);

}  // namespace convcheck
