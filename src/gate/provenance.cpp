#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "gate/checks.hpp"
#include "ledger/shard.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

std::string or_unknown(const std::string& value) { return value.empty() ? "none recorded" : value; }

// The parts for which `fault` has something to say.
template <class Fault>
void check_parts(const Ledger& ledger, GateDecision& decision, std::string title, Fault fault) {
  Listing listing{std::move(title)};
  for (const LedgerPart& part : ledger.parts) {
    std::string text = fault(part);
    if (!text.empty()) listing.items.push_back({part_name(part), std::move(text)});
  }
  decision.add(ExitCode::not_verified, std::move(listing));
}

void check_agreement(const Ledger& ledger, GateDecision& decision, std::string title,
                     std::string LedgerPart::*member) {
  const auto agrees = [&](const LedgerPart& part) {
    return part.*member == ledger.parts.front().*member;
  };
  if (std::ranges::all_of(ledger.parts, agrees)) return;
  check_parts(ledger, decision, std::move(title),
              [&](const LedgerPart& part) { return or_unknown(part.*member); });
}

void check_expected(const Ledger& ledger, GateDecision& decision, std::string_view what,
                    std::string LedgerPart::*member, const std::optional<std::string>& expected) {
  if (!expected) return;
  check_parts(ledger, decision, fmt::format("Stale ledgers, not from {} {}", what, *expected),
              [&](const LedgerPart& part) {
                return part.*member == *expected ? "" : or_unknown(part.*member);
              });
}

void check_files_were_committed(const Ledger& ledger, GateDecision& decision) {
  Listing uncommitted{"Cases whose files differed from the commit"};
  for (const CaseEntry& entry : ledger.cases) {
    const std::vector<std::string>& files = entry.uncommitted;
    if (!files.empty())
      uncommitted.items.push_back({entry.id, first_few({files.begin(), files.end()}, 3), &entry});
  }
  decision.add(ExitCode::not_verified, std::move(uncommitted));
  Listing trusted{"Runs that could not compare their files with the commit"};
  for (const LedgerPart& part : ledger.parts) {
    if (!part.commit_compared)
      trusted.items.push_back({part_name(part), "--cases compares them with this checkout"});
  }
  decision.add(ExitCode::ok, std::move(trusted));
}

// Shards make a whole only if they split the same work.
auto split_key(const LedgerPart& part) {
  const Request& asked = part.asked;
  return std::tie(part.runner, part.shard.count, part.plan, part.ci_run, asked.devices,
                  asked.filters, asked.inputs, asked.load);
}

struct ShardFaults {
  Listing missing;
  Listing doubled;
};

ShardFaults shard_faults(const Ledger& ledger) {
  using Key = decltype(split_key(ledger.parts.front()));
  std::map<Key, std::map<int, int>> splits;
  std::map<std::string_view, int> splits_of_runner;
  for (const LedgerPart& part : ledger.parts) {
    if (part.shard.count == 1) continue;
    std::map<int, int>& seen = splits[split_key(part)];
    if (seen.empty()) ++splits_of_runner[part.runner];
    ++seen[part.shard.index];
  }
  Listing missing{"Missing shards"};
  Listing doubled{"Doubled shards"};
  for (auto& [key, seen] : splits) {
    LedgerPart shard{.runner = std::get<0>(key), .shard = {.count = std::get<1>(key)}};
    const char* hint = splits_of_runner[shard.runner] == 1
                           ? "no ledger"
                           : "none with the same cases, options and CI run as its fellows";
    for (int& index = shard.shard.index; index <= shard.shard.count; ++index) {
      if (seen[index] == 0) missing.items.push_back({part_name(shard), hint});
      if (seen[index] > 1)
        doubled.items.push_back({part_name(shard), counted(seen[index], "ledger")});
    }
  }
  return {std::move(missing), std::move(doubled)};
}

}  // namespace

std::string part_name(const LedgerPart& part) {
  return "runner " + part.runner +
         (part.shard.count > 1 ? ", shard " + shard_text(part.shard) : "");
}

void check_runs_are_whole(const Ledger& ledger, GateDecision& decision) {
  check_parts(ledger, decision, "Incomplete ledgers", [](const LedgerPart& part) -> std::string {
    if (!part.complete) return "the run did not finish";
    if (part.plan.empty()) return "it is empty: it holds no case";
    return part.missing_rows == 0 ? "" : "it lacks " + counted(part.missing_rows, "row");
  });
  check_parts(ledger, decision, "Runs of witnesses only", [](const LedgerPart& part) {
    return part.asked.inputs == InputLevel::witnesses ? "run again without --inputs witnesses" : "";
  });
  decision.add(ExitCode::not_verified, shard_faults(ledger).missing);
  Listing conflicts{"Cases that the ledgers define differently"};
  for (const CaseEntry& entry : ledger.cases) {
    if (entry.conflicting) conflicts.items.push_back({entry.id, "", &entry});
  }
  decision.add(ExitCode::not_verified, std::move(conflicts));
}

void check_provenance(const Ledger& ledger, const GateOptions& options, GateDecision& decision) {
  check_runs_are_whole(ledger, decision);
  decision.add(ExitCode::not_verified, shard_faults(ledger).doubled);
  check_agreement(ledger, decision, "Ledgers from different commits", &LedgerPart::commit);
  check_agreement(ledger, decision, "Ledgers from different versions of convcheck",
                  &LedgerPart::tool);
  check_expected(ledger, decision, "commit", &LedgerPart::commit, options.commit);
  if (options.commit) check_files_were_committed(ledger, decision);
  check_expected(ledger, decision, "CI run", &LedgerPart::ci_run, options.ci_run);
}

}  // namespace convcheck
