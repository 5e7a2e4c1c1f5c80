// The gate's checks, each of which adds what it finds to the decision.
#pragma once

#include "gate/gate.hpp"

namespace convcheck {

// Every run finished, and together they are one whole run of one commit.
void check_provenance(const Ledger& ledger, const GateOptions& options, GateDecision& decision);

// The part of that check which a baseline must pass too: no run, shard or row is missing.
void check_runs_are_whole(const Ledger& ledger, GateDecision& decision);

// Every case ran where it was meant to, and every device that was named or required took part.
void check_coverage(const Ledger& ledger, const Policy& policy, GateDecision& decision);

// The part of that check which a baseline must pass too: named devices worked, and something ran.
void check_runners_worked(const Ledger& ledger, const Policy& policy, GateDecision& decision);

// Nothing that the baseline verified has been lost.
void check_baseline(const Ledger& ledger, const Ledger& baseline, const Policy& policy,
                    GateDecision& decision);

// The ledger was made from these cases and sources.
void check_freshness(const Ledger& ledger, const PresentCases& present, GateDecision& decision);

// "runner h100, shard 2/4"
std::string part_name(const LedgerPart& part);

}  // namespace convcheck
