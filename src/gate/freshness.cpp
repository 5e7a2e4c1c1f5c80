#include <unordered_map>

#include "gate/checks.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

// Empty if the case is as it was when it ran.
std::string change_since_run(const CaseEntry& ran, const CaseEntry& now) {
  if (const std::string sources = changed_sources(ran, now); !sources.empty()) {
    return "its sources have changed: " + sources;
  }
  if (ran.digest != now.digest || ran.on != now.on) return "the case has changed";
  return ran.known_failures == now.known_failures ? "" : "its known failures have changed";
}

}  // namespace

void check_freshness(const Ledger& ledger, const std::vector<CaseEntry>& cases,
                     GateDecision& decision) {
  std::unordered_map<std::string_view, const CaseEntry*> unmatched;
  for (const CaseEntry& entry : cases) unmatched[entry.id] = &entry;
  Listing stale{"Stale ledgers, not made from the present cases"};
  for (const CaseEntry& ran : ledger.cases) {
    const auto now = unmatched.extract(ran.id);
    if (now.empty()) {
      stale.items.push_back({ran.id, "it is in the ledgers, but not among the cases"});
    } else if (std::string change = change_since_run(ran, *now.mapped()); !change.empty()) {
      stale.items.push_back({ran.id, std::move(change), now.mapped()});
    }
  }
  for (const CaseEntry& entry : cases) {
    if (unmatched.contains(entry.id))
      stale.items.push_back({entry.id, "it is in no ledger", &entry});
  }
  decision.add(ExitCode::not_verified, std::move(stale));
}

}  // namespace convcheck
