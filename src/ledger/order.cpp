#include "ledger/order.hpp"

#include <algorithm>
#include <tuple>

namespace convcheck {
namespace {

constexpr auto case_before = [](const CaseEntry& a, const CaseEntry& b) { return a.id < b.id; };
constexpr auto row_before = [](const Row& a, const Row& b) {
  return std::tie(a.case_id, a.device) < std::tie(b.case_id, b.device);
};

// Sorts pointers and then moves each item once, because items are large.
template <class T, class Before>
void sort_large(std::vector<T>& items, Before before) {
  if (std::is_sorted(items.begin(), items.end(), before)) return;
  std::vector<T*> order;
  order.reserve(items.size());
  for (T& item : items) order.push_back(&item);
  std::stable_sort(order.begin(), order.end(), [&](T* a, T* b) { return before(*a, *b); });
  std::vector<T> sorted;
  sorted.reserve(items.size());
  for (T* item : order) sorted.push_back(std::move(*item));
  items = std::move(sorted);
}

}  // namespace

bool is_in_order(const Ledger& ledger) {
  return std::is_sorted(ledger.cases.begin(), ledger.cases.end(), case_before) &&
         std::is_sorted(ledger.results.begin(), ledger.results.end(), row_before);
}

void put_in_order(Ledger& ledger) {
  sort_large(ledger.cases, case_before);
  sort_large(ledger.results, row_before);
  std::vector<AbsentList>& lists = ledger.absent;
  std::ranges::stable_sort(lists, {}, &AbsentList::id);
  const auto same_id = [](const AbsentList& a, const AbsentList& b) { return a.id == b.id; };
  lists.erase(std::unique(lists.begin(), lists.end(), same_id), lists.end());
}

std::vector<CaseRows> rows_by_case(const Ledger& ledger) {
  std::vector<CaseRows> cases;
  cases.reserve(ledger.cases.size());
  auto row = ledger.results.begin();
  for (const CaseEntry& entry : ledger.cases) {
    const auto first = row;
    while (row != ledger.results.end() && row->case_id == entry.id) ++row;
    cases.push_back({&entry, {first, row}});
  }
  return cases;
}

}  // namespace convcheck
