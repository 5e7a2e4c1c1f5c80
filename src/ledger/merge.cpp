#include "ledger/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <set>
#include <thread>
#include <tuple>

#include "ledger/devices.hpp"
#include "ledger/io.hpp"
#include "ledger/order.hpp"
#include "ledger/shard.hpp"
#include "ledger/sources.hpp"
#include "ledger/verdict.hpp"
#include "support/hash.hpp"

namespace convcheck {
namespace {

std::string plan_digest(const std::vector<CaseEntry>& cases) {
  std::string plan;
  for (const CaseEntry& entry : cases)
    (plan += entry.id).append(1, '\0').append(entry.digest) += '\0';
  return cases.empty() ? "" : content_hash(plan);
}

std::uint64_t count_missing_rows(const Ledger& ledger) {
  std::uint64_t missing = 0;
  for (const auto& [entry, rows] : rows_by_case(ledger)) {
    if (!is_selected(entry->id, ledger.asked, ledger.shard)) continue;
    for (const DeviceEntry& device : ledger.devices) {
      const bool is_due = device.unusable.empty() && is_meant_for(*entry, device.kind);
      if (is_due && std::ranges::find(rows, device.id, &Row::device) == rows.end()) ++missing;
    }
  }
  return missing;
}

// A row counts as a known failure only if its case declares one, and as a row of this case only if
// its digest is the case's.
void check_rows_against_cases(Ledger& ledger) {
  auto row = ledger.results.begin();
  for (CaseEntry& entry : ledger.cases) {
    for (; row != ledger.results.end() && row->case_id == entry.id; ++row) {
      if (entry.known_failures.empty()) row->known = false;
      if (!row->case_digest.empty() && row->case_digest != entry.digest) entry.conflicting = true;
    }
  }
}

void record_parts(Ledger& ledger) {
  check_rows_against_cases(ledger);
  if (!ledger.parts.empty()) {
    const bool is_explained = !std::ranges::all_of(ledger.parts, &LedgerPart::complete);
    if (!ledger.complete && !is_explained) ledger.parts.front().complete = false;
    return;
  }
  LedgerPart part{.complete = ledger.complete,
                  .tool = ledger.tool,
                  .commit = ledger.commit,
                  .ci_run = ledger.ci_run,
                  .runner = ledger.runner,
                  .shard = ledger.shard,
                  .asked = ledger.asked,
                  .plan = plan_digest(ledger.cases),
                  .missing_rows = ledger.complete ? count_missing_rows(ledger) : 0,
                  .commit_compared = ledger.commit_compared};
  for (DeviceEntry& device : ledger.devices) {
    device.runner = ledger.runner;
    if (traits_of(device.kind).runs_ptx) device.load = ledger.asked.load;
    part.devices.push_back(device.id);
  }
  ledger.parts.push_back(std::move(part));
}

DeviceEntry as_on_its_runner(DeviceEntry device) {
  device.id = std::string(local_id(device.id));
  return device;
}

std::vector<DeviceEntry> distinct_devices(const std::vector<Ledger>& ledgers) {
  std::vector<DeviceEntry> distinct;
  for (const Ledger& ledger : ledgers) {
    for (const DeviceEntry& device : ledger.devices) {
      DeviceEntry local = as_on_its_runner(device);
      if (std::ranges::find(distinct, local) == distinct.end())
        distinct.push_back(std::move(local));
    }
  }
  std::ranges::stable_sort(distinct, {}, [](const DeviceEntry& d) {
    return std::tie(d.runner, d.id, d.load, d.model, d.driver, d.toolkit, d.compiler);
  });
  return distinct;
}

std::vector<DeviceEntry> with_unique_ids(std::vector<DeviceEntry> devices) {
  const bool one_runner = devices.empty() || devices.front().runner == devices.back().runner;
  std::set<std::string> taken;
  for (DeviceEntry& device : devices) {
    std::string id = one_runner ? device.id : device.runner + '/' + device.id;
    for (int n = 2; !taken.insert(id).second; ++n) {
      id = fmt::format("{}#{}/{}", device.runner, n, device.id);
    }
    device.id = id;
  }
  return devices;
}

// Gives every ledger the merged ids, and returns the merged devices.
std::vector<DeviceEntry> unify_devices(std::vector<Ledger>& ledgers) {
  const std::vector<DeviceEntry> distinct = distinct_devices(ledgers);
  std::vector<DeviceEntry> merged = with_unique_ids(distinct);
  for (Ledger& ledger : ledgers) {
    std::map<std::string, std::string> new_ids;
    for (const DeviceEntry& device : ledger.devices) {
      const auto same = std::ranges::find(distinct, as_on_its_runner(device));
      new_ids[device.id] = merged[same - distinct.begin()].id;
    }
    for (Row& row : ledger.results) row.device = new_ids.at(row.device);
    for (LedgerPart& part : ledger.parts) {
      for (std::string& id : part.devices) id = new_ids.at(id);
    }
  }
  return merged;
}

void absorb_case(CaseEntry& kept, const CaseEntry& other) {
  const auto meaning = [](const CaseEntry& entry) {
    return std::tie(entry.digest, entry.known_failures, entry.on);
  };
  kept.conflicting = kept.conflicting || other.conflicting || meaning(kept) != meaning(other);
  join_sources(kept, other);
  if (!kept.strictness) kept.strictness = other.strictness;
  if (other.strictness && kept.strictness != other.strictness) kept.conflicting = true;
}

void absorb_row(Row& kept, Row& other) {
  const auto weight = [](const Row& row) {
    return std::tuple(verdict_of(row), row.inputs, row.failures[FindingKind::value], row.reason,
                      row.digest);
  };
  if (weight(other) > weight(kept)) kept = std::move(other);
}

template <class T>
std::vector<T> concatenated(std::vector<Ledger>& ledgers, std::vector<T> Ledger::*member) {
  size_t size = 0;
  for (const Ledger& ledger : ledgers) size += (ledger.*member).size();
  std::vector<T> all = std::move(ledgers.front().*member);
  all.reserve(size);
  for (size_t i = 1; i < ledgers.size(); ++i) {
    std::vector<T> items = std::move(ledgers[i].*member);
    std::ranges::move(items, std::back_inserter(all));
  }
  return all;
}

template <class T, class Same, class Absorb>
void fold_repeats(std::vector<T>& sorted, Same same, Absorb absorb) {
  size_t kept = 0;
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (same(sorted[kept], sorted[i])) {
      absorb(sorted[kept], sorted[i]);
    } else if (++kept != i) {
      sorted[kept] = std::move(sorted[i]);
    }
  }
  sorted.resize(std::min(sorted.size(), kept + 1));
}

// Shards and runners usually load the same cases, and those need no sorting.
void absorb_equal_case_lists(std::vector<Ledger>& ledgers) {
  std::vector<CaseEntry>& kept = ledgers.front().cases;
  for (Ledger& ledger : std::span(ledgers).subspan(1)) {
    if (!std::ranges::equal(kept, ledger.cases, {}, &CaseEntry::id, &CaseEntry::id)) continue;
    for (size_t i = 0; i < kept.size(); ++i) absorb_case(kept[i], ledger.cases[i]);
    ledger.cases.clear();
  }
}

// What all parts agree on; otherwise the initial value.
template <class Get>
auto common_value(const std::vector<LedgerPart>& parts, Get get) {
  auto first = std::invoke(get, parts.front());
  const auto agrees = [&](const LedgerPart& part) { return std::invoke(get, part) == first; };
  return std::ranges::all_of(parts, agrees) ? first : decltype(first){};
}

}  // namespace

Ledger merge_ledgers(std::vector<Ledger> ledgers) {
  for (Ledger& ledger : ledgers) record_parts(ledger);
  absorb_equal_case_lists(ledgers);
  Ledger merged;
  merged.devices = unify_devices(ledgers);
  merged.parts = concatenated(ledgers, &Ledger::parts);
  merged.cases = concatenated(ledgers, &Ledger::cases);
  merged.results = concatenated(ledgers, &Ledger::results);
  merged.absent = concatenated(ledgers, &Ledger::absent);
  put_in_order(merged);
  fold_repeats(
      merged.cases, [](const CaseEntry& a, const CaseEntry& b) { return a.id == b.id; },
      absorb_case);
  fold_repeats(
      merged.results,
      [](const Row& a, const Row& b) { return a.device == b.device && a.case_id == b.case_id; },
      absorb_row);
  mark_conflicting_sources(merged);

  std::vector<LedgerPart>& parts = merged.parts;
  std::ranges::stable_sort(parts, {}, [](const LedgerPart& part) {
    return std::tie(part.runner, part.shard.count, part.shard.index, part.plan);
  });
  merged.complete = common_value(parts, &LedgerPart::complete);
  merged.tool = common_value(parts, &LedgerPart::tool);
  merged.commit = common_value(parts, &LedgerPart::commit);
  merged.commit_compared = common_value(parts, &LedgerPart::commit_compared);
  merged.ci_run = common_value(parts, &LedgerPart::ci_run);
  merged.runner = common_value(parts, &LedgerPart::runner);
  merged.asked = common_value(parts, &LedgerPart::asked);
  merged.asked.generator =
      common_value(parts, [](const LedgerPart& part) { return part.asked.generator; });
  return merged;
}

std::vector<Ledger> read_ledgers(const std::vector<std::string>& paths) {
  std::vector<Ledger> ledgers(paths.size());
  std::vector<std::exception_ptr> errors(paths.size());
  std::atomic<size_t> next = 0;
  const auto read_some = [&] {
    for (size_t i = next++; i < paths.size(); i = next++) {
      try {
        ledgers[i] = read_ledger(paths[i]);
      } catch (...) {
        errors[i] = std::current_exception();
      }
    }
  };
  {
    std::vector<std::jthread> others;
    const size_t threads = std::min<size_t>(paths.size(), std::thread::hardware_concurrency());
    for (size_t i = 1; i < threads; ++i) others.emplace_back(read_some);
    read_some();
  }
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return ledgers;
}

}  // namespace convcheck
