#include <fmt/format.h>

#include "ledger/devices.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "report/listing.hpp"

namespace convcheck {
namespace {

std::string devices_table(const Ledger& ledger) {
  constexpr size_t most_devices = 200;
  const auto cell = [](const std::string& text) { return markdown_text(shortened(text, 200)); };
  std::string table =
      "| Device | Environment | Pass | Fail | Known failure | Unexpected pass | UNVERIFIED |\n"
      "|---|---|--:|--:|--:|--:|--:|\n";
  const std::vector<RowTotals> totals = totals_by_device(ledger);
  for (size_t i = 0; i < std::min(totals.size(), most_devices); ++i) {
    table += fmt::format("| {} | {} |", cell(device_label(ledger.devices[i])),
                         cell(environment_text(ledger.devices[i])));
    using enum RowVerdict;
    const size_t sampled = totals[i].sampled_passes();
    table +=
        fmt::format(" {}{} |", count_text(totals[i][pass]),
                    sampled == 0 ? "" : fmt::format(" ({} only sampled)", count_text(sampled)));
    for (const RowVerdict verdict : {failure, known_failure, unexpected_pass, unverified}) {
      table += fmt::format(" {} |", count_text(totals[i][verdict]));
    }
    table += '\n';
  }
  if (totals.size() > most_devices) {
    table += fmt::format("\nand {} more devices\n", totals.size() - most_devices);
  }
  return table;
}

}  // namespace

std::string markdown_report(const Ledger& ledger) {
  std::string out = fmt::format("## convcheck: {}\n\n", totals_text(totals_of(ledger)));
  if (!ledger.complete) out += fmt::format("**{}**\n\n", incomplete_notice);
  out += devices_table(ledger);

  std::vector<Listing> listings;
  listings.push_back(row_listing(ledger, RowVerdict::failure, "Failures"));
  listings.push_back(row_listing(ledger, RowVerdict::unexpected_pass, "Unexpected passes"));
  for (const UnverifiedGroup& group : unverified_groups(ledger)) {
    Listing& listing = listings.emplace_back();
    listing.title = fmt::format("UNVERIFIED on {}", group_heading(group));
    for (const std::string_view id : group.cases) listing.items.push_back({std::string(id)});
  }
  listings.push_back(row_listing(ledger, RowVerdict::known_failure, "Known failures"));
  append_markdown(listings, out);
  return out;
}

}  // namespace convcheck
