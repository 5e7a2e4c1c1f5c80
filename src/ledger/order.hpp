// A ledger that was read or merged is in order: cases by id, rows by case and then device.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

bool is_in_order(const Ledger& ledger);
void put_in_order(Ledger& ledger);

struct CaseRows {
  const CaseEntry* entry;
  std::span<const Row> rows;
};

// Every case of a ledger that is in order, with its rows.
std::vector<CaseRows> rows_by_case(const Ledger& ledger);

// Calls `visit(const CaseRows*, const CaseRows*)` for each id in either; one lacking it gives null.
template <class Visit>
void join_cases(std::span<const CaseRows> left, std::span<const CaseRows> right,
                const Visit& visit) {
  auto a = left.begin();
  auto b = right.begin();
  while (a != left.end() || b != right.end()) {
    const int order = a == left.end()    ? 1
                      : b == right.end() ? -1
                                         : a->entry->id.compare(b->entry->id);
    visit(order <= 0 ? &*a++ : nullptr, order >= 0 ? &*b++ : nullptr);
  }
}

}  // namespace convcheck
