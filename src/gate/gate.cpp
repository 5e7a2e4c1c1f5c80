#include "gate/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "gate/checks.hpp"
#include "report/annotations.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "report/text.hpp"

namespace convcheck {
namespace {

bool is_note(const GateRemark& remark) { return remark.severity == ExitCode::ok; }

std::string_view decision_words(const GateDecision& decision) {
  const ExitCode code = decision.exit_code();
  if (code == ExitCode::ok) return "GREEN";
  return code == ExitCode::failed ? "RED: a failure or a regression" : "RED: not verified";
}

// A row's message holds the reasons that its case gives.
Listing known_failure_listing(const Ledger& ledger) {
  Listing listing{"Known failures"};
  for (const auto& [row, entry, device] : rows_with(ledger, {RowVerdict::known_failure})) {
    listing.items.push_back(
        {row_name(*row, *device), row_summary(*row) + '\n' + row->message, entry});
  }
  return listing;
}

}  // namespace

void GateDecision::add(ExitCode severity, Listing listing) {
  if (!listing.items.empty()) remarks.push_back({severity, std::move(listing)});
}

ExitCode GateDecision::exit_code() const {
  for (const ExitCode code : {ExitCode::failed, ExitCode::not_verified}) {
    if (std::ranges::find(remarks, code, &GateRemark::severity) != remarks.end()) return code;
  }
  return ExitCode::ok;
}

GateDecision decide_gate(const Ledger& ledger, const GateOptions& options) {
  GateDecision decision;
  decision.add(ExitCode::failed, row_listing(ledger, RowVerdict::failure, "Failures"));
  decision.add(ExitCode::failed,
               row_listing(ledger, RowVerdict::unexpected_pass, "Unexpected passes"));
  if (options.baseline) check_baseline(ledger, *options.baseline, options.policy, decision);
  check_provenance(ledger, options, decision);
  if (options.cases) check_freshness(ledger, *options.cases, decision);
  check_coverage(ledger, options.policy, decision);
  decision.add(ExitCode::ok, known_failure_listing(ledger));
  std::stable_partition(decision.remarks.begin(), decision.remarks.end(), std::not_fn(is_note));
  return decision;
}

std::string gate_text(const Ledger& ledger, const GateDecision& decision, bool colour) {
  std::string text;
  std::string causes;
  for (const GateRemark& remark : decision.remarks) {
    const std::string heading = listing_heading(remark.listing);
    text +=
        is_note(remark) ? tinted("note:", Tint::yellow, colour) : tinted("red:", Tint::red, colour);
    text += log_lines(heading, " ") + items_text(remark.listing) + '\n';
    if (!is_note(remark)) causes += log_lines(heading, "  ");
  }
  return fmt::format(
      "{}{}gate: {}\n{}", text, totals_lines(ledger),
      tinted(decision_words(decision), causes.empty() ? Tint::green : Tint::red, colour), causes);
}

std::string gate_markdown(const Ledger& ledger, const GateDecision& decision) {
  std::string out = fmt::format("## convcheck gate: {}\n\n{}\n", decision_words(decision),
                                totals_text(totals_of(ledger)));
  std::vector<Listing> listings;
  for (const GateRemark& remark : decision.remarks) {
    listings.push_back(remark.listing);
    if (is_note(remark)) listings.back().title.insert(0, "Note: ");
  }
  append_markdown(listings, out);
  return out;
}

std::string gate_annotations(const GateDecision& decision) {
  std::string lines;
  size_t count = 0;
  for (const GateRemark& remark : decision.remarks) {
    if (is_note(remark)) continue;
    for (const ListedItem& item : remark.listing.items) {
      if (++count > most_annotations) return lines;
      lines += github_annotation(item.entry, item.name, remark.listing.title + ": " + item.text);
    }
  }
  return lines;
}

}  // namespace convcheck
