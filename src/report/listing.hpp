// A titled list of named things, which the gate, the diff and the report all print.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ledger/ledger.hpp"
#include "ledger/verdict.hpp"

namespace convcheck {

struct ListedItem {
  std::string name;
  std::string text;                  // A line about it, and then any details.
  const CaseEntry* entry = nullptr;  // Its case, if it has one.
};

struct Listing {
  std::string title;
  std::vector<ListedItem> items;
};

// The rows with this verdict, each with its findings.
Listing row_listing(const Ledger& ledger, RowVerdict verdict, std::string title);

// "title (count)"
std::string listing_heading(const Listing& listing);

// Lines to follow the heading.
std::string items_text(const Listing& listing);

// Appends the listings that have items. Where they would pass GitHub's limit for a job summary,
// the first get most room, and each says how much it leaves out.
void append_markdown(std::span<const Listing> listings, std::string& out);

}  // namespace convcheck
