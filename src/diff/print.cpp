#include <fmt/format.h>

#include <algorithm>

#include "diff/diff.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "report/listing.hpp"

namespace convcheck {
namespace {

constexpr std::array change_titles{"Newly failing",
                                   "Same verdict, different bits",
                                   "Coverage lost",
                                   "Removed",
                                   "Redefined",
                                   "Fixed",
                                   "Coverage gained",
                                   "UNVERIFIED for another reason",
                                   "Added"};
static_assert(change_titles.size() == words<ChangeKind>.size());

std::string change_details(const RowChange& change) {
  const CaseEntry& entry = *change.entry;
  std::string text;
  for (const ChangedOutput& example : change.examples) {
    const std::string& format = example.is_source ? entry.from : entry.to;
    text += fmt::format("in {}{}: {}was {}, now {}\n", lanes_text(entry.from, example.in),
                        example.constant ? " as a constant" : "",
                        example.is_source ? "the source " : "", lanes_text(format, example.old_out),
                        lanes_text(format, example.new_out));
  }
  if (change.kind == ChangeKind::different_bits && change.examples.empty()) {
    text += fmt::format("digest {:#018x} -> {:#018x}; the ledgers hold no example\n",
                        change.old_row->digest, change.new_row->digest);
  }
  if (change.kind == ChangeKind::newly_failing) text += row_details(entry, *change.new_row);
  return text;
}

std::vector<Listing> diff_listings(const LedgerDiff& diff) {
  std::vector<Listing> listings{{"Environment"}};
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const EnvironmentChange& change : diff.environment) {
    listings[0].items.push_back(
        {change.what + (change.device.empty() ? "" : " of " + change.device),
         shown(change.old_value) + " -> " + shown(change.new_value)});
  }
  for (const char* title : change_titles) listings.push_back({title});
  for (const RowChange& change : diff.rows) {
    listings[1 + static_cast<size_t>(change.kind)].items.push_back(
        {change.entry->id + " on " + change.device, change.text + '\n' + change_details(change)});
  }
  std::erase_if(listings, [](const Listing& listing) { return listing.items.empty(); });
  return listings;
}

std::string diff_summary(const LedgerDiff& diff) {
  if (!diff.rows.empty()) return counted(diff.rows.size(), "row") + " changed";
  return diff.environment.empty() ? "no differences" : "no row changed";
}

template <class T, class Write>
std::string json_array(const std::vector<T>& items, Write write, bool one_a_line = false) {
  std::string json = "[";
  for (const T& item : items) {
    if (json.size() > 1) json += one_a_line ? "," : ", ";
    if (one_a_line) json += "\n    ";
    json += write(item);
  }
  return json + (one_a_line && !items.empty() ? "\n  ]" : "]");
}

std::string side_json(const Row* row) {
  if (row == nullptr) return "null";
  return fmt::format(
      R"({{"device": {}, "status": "{}", "known": {}, "inputs": {}, "mismatches": {}, "digest": "{:#018x}"}})",
      json_text(row->device), word(row->status), row->known, row->inputs,
      row->failures[FindingKind::value], row->digest);
}

std::string example_json(const ChangedOutput& example) {
  return fmt::format(R"({{"in": {}, "old": {}, "new": {}, "constant": {}}})",
                     json_array(example.in, json_text), json_array(example.old_out, json_text),
                     json_array(example.new_out, json_text), example.constant);
}

std::string change_json(const RowChange& change) {
  return fmt::format(
      R"({{"change": "{}", "case": {}, "old": {}, "new": {}, "text": {}, "examples": {}}})",
      word(change.kind), json_text(change.entry->id), side_json(change.old_row),
      side_json(change.new_row), json_text(change.text), json_array(change.examples, example_json));
}

std::string environment_json(const EnvironmentChange& change) {
  return fmt::format(R"({{"device": {}, "what": {}, "old": {}, "new": {}}})",
                     json_text(change.device), json_text(change.what), json_text(change.old_value),
                     json_text(change.new_value));
}

}  // namespace

std::string diff_text(const LedgerDiff& diff) {
  std::string text;
  for (const Listing& listing : diff_listings(diff)) {
    text += listing_heading(listing) + '\n' + items_text(listing) + '\n';
  }
  return text + diff_summary(diff) + '\n';
}

std::string diff_markdown(const LedgerDiff& diff) {
  std::string out = fmt::format("## convcheck diff: {}\n", diff_summary(diff));
  append_markdown(diff_listings(diff), out);
  return out;
}

std::string diff_json(const LedgerDiff& diff) {
  return fmt::format("{{\n  \"environment\": {},\n  \"rows\": {}\n}}\n",
                     json_array(diff.environment, environment_json, true),
                     json_array(diff.rows, change_json, true));
}

}  // namespace convcheck
