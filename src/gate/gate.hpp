// Decides a merge from ledgers alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "gate/policy.hpp"
#include "ledger/ledger.hpp"
#include "report/listing.hpp"
#include "support/error.hpp"

namespace convcheck {

// The cases as they are in the checkout now.
struct PresentCases {
  std::vector<Case> cases;
  std::vector<CaseEntry> entries;  // One for each.
};

struct GateOptions {
  Policy policy;
  std::optional<Ledger> baseline;  // Merged.
  std::optional<PresentCases> cases;
  std::optional<std::string> commit;
  std::optional<std::string> ci_run;
};

// One kind of thing that the gate found. With ExitCode::ok it is only a note.
struct GateRemark {
  ExitCode severity;
  Listing listing;
};

struct GateDecision {
  std::vector<GateRemark> remarks;  // Each has items, which may point into the gate's arguments.

  // A listing with no items is dropped.
  void add(ExitCode severity, Listing listing);
  ExitCode exit_code() const;
};

// Throws InputError, under this name, if the merged ledger has gaps that would hide regressions.
void require_fit_baseline(const Ledger& baseline, const Policy& policy, std::string_view name);

// The ledger is a merged one.
GateDecision decide_gate(const Ledger& ledger, const GateOptions& options);

std::string gate_text(const Ledger& ledger, const GateDecision& decision, bool colour);
std::string gate_markdown(const Ledger& ledger, const GateDecision& decision);
std::string gate_annotations(const GateDecision& decision);

}  // namespace convcheck
