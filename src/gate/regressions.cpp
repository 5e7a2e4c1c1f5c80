#include "gate/regressions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ledger/devices.hpp"
#include "ledger/io.hpp"
#include "report/escape.hpp"
#include "support/hash.hpp"

namespace convcheck {
namespace {

// These two leave out whatever differs between two runs of one change, such as a path or a message.
std::string stable_json(const CaseEntry& entry) {
  return case_to_json({.id = entry.id,
                       .on = entry.on,
                       .digest = entry.digest,
                       .known_failures = entry.known_failures,
                       .strictness = entry.strictness});
}

std::string stable_json(const Row& row) {
  Row bare{.status = row.status,
           .reason = row.reason,
           .coverage = row.coverage,
           .inputs = row.inputs,
           .failures = row.failures,
           .directed = row.directed,
           .swept = row.swept};
  bare.directed.wrong_results = bare.swept.wrong_results = 0;
  for (const Finding& finding : row.findings) bare.findings.push_back({finding.kind});
  return row_to_json(bare);
}

// It covers the state before as well as after, so it matches nothing once the change has merged.
std::string change_digest(const FoundRegression& found) {
  std::string text = fmt::format("{}\n{}\n{}\n{}", word(found.kind), stable_json(*found.old_case),
                                 found.new_case != nullptr ? stable_json(*found.new_case) : "",
                                 found.device != nullptr ? hardware_of(*found.device) : "");
  for (const Row* row : found.rows) text += stable_json(*row);
  return short_hash(text);
}

bool accepts(const Acceptance& rule, const FoundRegression& found, const std::string& digest) {
  return std::ranges::count(rule.changes, found.kind) > 0 && rule.covers(found.old_case->id) &&
         glob_allows(rule.model, found.device == nullptr ? "" : found.device->model) &&
         (rule.digests.empty() || std::ranges::count(rule.digests, digest) > 0);
}

}  // namespace

void Regressions::add(const FoundRegression& found) {
  if (found.phrases.empty()) return;
  const CaseEntry* entry = found.new_case != nullptr ? found.new_case : found.old_case;
  std::string name =
      found.device == nullptr ? entry->id : entry->id + " on " + device_label(*found.device);
  const std::string digest = change_digest(found);
  if (!seen_.insert(digest + name).second) return;
  for (const Acceptance& rule : policy_.accept) {
    if (!accepts(rule, found, digest)) continue;
    used_.insert(&rule);
    accepted_.items.push_back(
        {std::move(name), fmt::format("{}: {}", word(found.kind), rule.reason)});
    return;
  }
  std::string text = fmt::format(
      "{}\nif this is meant, add to the policy's \"accept\":\n"
      R"({{"cases": {}, "change": "{}", "digest": "{}", "reason": "say why"}})",
      one_line(fmt::format("{}", fmt::join(found.phrases, "; "))), json_text(entry->id),
      word(found.kind), digest);
  red_.at(static_cast<size_t>(found.kind))
      .items.push_back({std::move(name), std::move(text), entry});
}

void Regressions::finish(GateDecision& decision) {
  for (Listing& listing : red_) decision.add(ExitCode::failed, std::move(listing));
  decision.add(ExitCode::ok, std::move(accepted_));
  Listing unused{"Accepted changes that match nothing, and can be removed"};
  for (const Acceptance& rule : policy_.accept) {
    if (!used_.contains(&rule)) unused.items.push_back({rule.place, rule.reason});
  }
  decision.add(ExitCode::ok, std::move(unused));
}

}  // namespace convcheck
