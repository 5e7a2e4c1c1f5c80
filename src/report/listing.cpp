#include "report/listing.hpp"

#include <fmt/format.h>

#include "report/escape.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

// The first line, and the rest.
std::pair<std::string_view, std::string_view> split_details(std::string_view text) {
  const size_t end = text.find('\n');
  return {text.substr(0, end), end == std::string_view::npos ? "" : text.substr(end + 1)};
}

std::string item_markdown(const ListedItem& item) {
  constexpr size_t longest_line = 1000;
  constexpr size_t longest_details = 6000;
  const auto [line, details] = split_details(item.text);
  std::string text =
      fmt::format("- **{}**{}{}\n", markdown_text(shortened(item.name, longest_line)),
                  line.empty() ? "" : ": ", markdown_text(shortened(line, longest_line)));
  if (!details.empty())
    text += log_lines(markdown_block(shortened(details, longest_details)), "  ");
  return text;
}

std::string listing_markdown(const Listing& listing, size_t room) {
  constexpr size_t longest_title = 300;
  constexpr size_t most_unfolded = 12;
  const size_t count = listing.items.size();
  std::string text =
      fmt::format("\n### {} ({})\n\n", markdown_text(shortened(listing.title, longest_title)),
                  count_text(count));
  for (size_t i = 0; i < count; ++i) {
    if (i == most_unfolded) text += "\n<details><summary>More</summary>\n\n";
    const std::string item = item_markdown(listing.items[i]);
    const bool fits = text.size() + item.size() <= room;
    text += fits ? item : fmt::format("- and {} more, left out for size\n", count_text(count - i));
    if (i >= most_unfolded && (!fits || i + 1 == count)) text += "\n</details>\n";
    if (!fits) break;
  }
  return text;
}

}  // namespace

Listing row_listing(const Ledger& ledger, RowVerdict verdict, std::string title) {
  Listing listing{std::move(title)};
  for (const auto& [row, entry, device] : rows_with(ledger, {verdict})) {
    listing.items.push_back({row_name(*row, *device), row_explanation(*entry, *row), entry});
  }
  return listing;
}

std::string listing_heading(const Listing& listing) {
  return fmt::format("{} ({})", one_line(listing.title), count_text(listing.items.size()));
}

std::string items_text(const Listing& listing) {
  std::string text;
  for (const ListedItem& item : listing.items) {
    const auto [line, details] = split_details(item.text);
    text += log_lines(one_line(item.name).append(line.empty() ? "" : ": ").append(line), "  ");
    text += log_lines(details, "    ");
  }
  return text;
}

void append_markdown(std::span<const Listing> listings, std::string& out) {
  constexpr size_t summary_limit = 1'000'000;  // GitHub drops a summary past 1 MiB.
  for (const Listing& listing : listings) {
    if (listing.items.empty()) continue;
    if (out.size() >= summary_limit) {
      out += "\nMore sections were left out for size.\n";
      return;
    }
    out += listing_markdown(listing, (summary_limit - out.size()) / 2);
  }
}

}  // namespace convcheck
