#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "gate/checks.hpp"
#include "ledger/devices.hpp"
#include "ledger/order.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

using RowList = std::vector<const Row*>;

bool blames_the_runner(Reason reason) {
  switch (reason) {
    case Reason::no_device:
    case Reason::no_compiler:
    case Reason::no_framework:
    case Reason::no_scratch:
    case Reason::device_error:
    case Reason::self_test_failed: return true;
    case Reason::none:
    case Reason::needs_arch:
    case Reason::no_subject:
    case Reason::unsupported:
    case Reason::no_inputs: return false;
  }
  std::abort();
}

class CoverageCheck {
 public:
  CoverageCheck(const Ledger& ledger, const Policy& policy, GateDecision& decision)
      : ledger_(ledger), policy_(policy), decision_(decision), cases_(rows_by_case(ledger)) {}

  void check_named_devices() {
    const std::vector<std::string> faults = device_faults();
    Listing listing{"Devices named with --device that could not be used"};
    for (const LedgerPart& part : ledger_.parts) {
      for (const std::string& name : part.asked.devices) {
        const std::string fault = named_device_fault(part, name, faults);
        if (!fault.empty()) listing.items.push_back({name + " on " + part_name(part), fault});
      }
    }
    decision_.add(ExitCode::not_verified, std::move(listing));
  }

  void check_required_devices() {
    Listing absent{"Required devices that are missing or verified nothing"};
    for (const RequiredDevice& required : policy_.devices) {
      std::vector<bool> chosen;
      for (const DeviceEntry& device : ledger_.devices) chosen.push_back(required.matches(device));
      Listing gaps{
          fmt::format("Cases not verified on the required device {}", required.description)};
      bool took_part = false;
      for (const CaseRows& each : cases_) {
        if (!is_meant_for(*each.entry, required.kind) || !required.covers(each.entry->id)) continue;
        const RowList rows = rows_on(each, chosen);
        if (any_verified(rows)) {
          took_part = true;
        } else if (telling_reasons(rows) != std::set{Reason::needs_arch}) {
          add_unless_waived(*each.entry, rows, gaps);
        }
      }
      if (took_part) {
        decision_.add(ExitCode::not_verified, std::move(gaps));
      } else {
        absent.items.push_back({required.description, "required at " + required.place});
      }
    }
    decision_.add(ExitCode::not_verified, std::move(absent));
  }

  void check_cases() {
    std::array kinds = device_kinds;
    std::ranges::reverse(kinds);
    for (const DeviceKind kind : kinds) {
      const std::vector<bool> devices = devices_of_kind(kind);
      Listing gaps{"UNVERIFIED: " + std::string(traits_of(kind).unverified_cases)};
      for (const CaseRows& each : cases_) {
        if (deciding_kind(*each.entry) != kind) continue;
        const RowList rows = rows_on(each, devices);
        if (!any_verified(rows)) add_unless_waived(*each.entry, rows, gaps);
      }
      decision_.add(ExitCode::not_verified, std::move(gaps));
    }
  }

  void note_cases_not_offered() {
    Listing listing{
        "UNVERIFIED: built-in cases that the toolkit lacks, or whose meaning is not known"};
    for (const auto& [id, item] : not_offered_) listing.items.push_back(item);
    decision_.add(ExitCode::ok, std::move(listing));
  }

  void check_idle_runners() {
    const std::vector<RowTotals> totals = totals_by_device(ledger_);
    std::map<std::string, size_t> verified;
    for (const LedgerPart& part : ledger_.parts) verified[part.runner] = 0;
    Listing devices{"Devices that verified nothing"};
    for (size_t i = 0; i < totals.size(); ++i) {
      const DeviceEntry& device = ledger_.devices[i];
      const size_t count = device.unusable.empty() ? totals[i].verified() : 0;
      verified[device.runner] += count;
      if (totals[i].rows() > 0 && count == 0) {
        devices.items.push_back(
            {device_label(device) + " on runner " + device.runner, device.unusable});
      }
    }
    Listing runners{"Runners that verified nothing"};
    for (const auto& [runner, count] : verified) {
      if (count == 0) runners.items.push_back({runner});
    }
    // No waiver makes a gate green on which nothing ran.
    const bool all_idle = runners.items.size() == verified.size();
    decision_.add(all_idle ? ExitCode::not_verified : ExitCode::ok, std::move(runners));
    decision_.add(ExitCode::ok, std::move(devices));
  }

  void note_waivers() {
    Listing unused{"Waivers that match nothing, and can be removed"};
    for (const Waiver& waiver : policy_.waivers) {
      Listing used{fmt::format("UNVERIFIED, but waived at {}: {}", waiver.place, waiver.reason)};
      for (const CaseEntry* entry : waived_[&waiver]) used.items.push_back({entry->id});
      if (used.items.empty()) {
        unused.items.push_back({fmt::format("{}", fmt::join(waiver.cases, ", ")),
                                fmt::format("{} ({})", waiver.reason, waiver.place)});
      }
      decision_.add(ExitCode::ok, std::move(used));
    }
    decision_.add(ExitCode::ok, std::move(unused));
  }

 private:
  bool any_verified(const RowList& rows) const {
    return std::ranges::any_of(
        rows, [&](const Row* row) { return is_verified_by_device(ledger_, *row); });
  }

  Reason gap_reason(const Row& row) const {
    return device_of(ledger_, row).unusable.empty() ? row.reason : Reason::no_device;
  }

  // A runner with no GPU says nothing about why those with one did not run a case.
  std::set<Reason> telling_reasons(const RowList& rows) const {
    std::set<Reason> reasons;
    for (const Row* row : rows) reasons.insert(gap_reason(*row));
    if (reasons.size() > 1) reasons.erase(Reason::no_device);
    return reasons;
  }

  std::string gap_text(const RowList& rows) const {
    if (rows.empty()) return "not run: filtered out, or its shard or device is missing";
    std::string text;
    for (const Row* row : rows) {
      text +=
          fmt::format("{}{} on {}", text.empty() ? "" : ", ", word(gap_reason(*row)), row->device);
    }
    return text;
  }

  std::vector<bool> devices_of_kind(DeviceKind kind) const {
    std::vector<bool> chosen;
    for (const DeviceEntry& device : ledger_.devices) chosen.push_back(device.kind == kind);
    return chosen;
  }

  RowList rows_on(const CaseRows& each, const std::vector<bool>& chosen) const {
    RowList rows;
    for (const Row& row : each.rows) {
      if (chosen[device_index(ledger_, row.device)]) rows.push_back(&row);
    }
    return rows;
  }

  bool waive(const CaseEntry& entry, const RowList& rows) {
    const std::set<Reason> reasons = telling_reasons(rows);
    for (const Waiver& waiver : policy_.waivers) {
      const auto is_listed = [&](Reason reason) {
        return std::ranges::count(waiver.when, reason) > 0;
      };
      const bool applies =
          waiver.when.empty() || (!reasons.empty() && std::ranges::all_of(reasons, is_listed));
      if (applies && waiver.covers(entry.id)) {
        waived_[&waiver].insert(&entry);
        return true;
      }
    }
    return false;
  }

  // On each device that could have run it, of which there is one at least.
  bool is_not_offered(RowList rows) const {
    std::erase_if(rows, [&](const Row* row) { return gap_reason(*row) == Reason::no_device; });
    return !rows.empty() && std::ranges::all_of(rows, &Row::not_offered);
  }

  void add_unless_waived(const CaseEntry& entry, const RowList& rows, Listing& gaps) {
    if (waive(entry, rows)) return;
    if (!is_not_offered(rows)) return gaps.items.push_back({entry.id, gap_text(rows), &entry});
    not_offered_.try_emplace(entry.id, ListedItem{entry.id, gap_text(rows), &entry});
  }

  // For each device, why its runner could not use it, if that is so. A waiver excuses a case that
  // needs a compiler which the runner lacks, but never a device that is broken.
  std::vector<std::string> device_faults() {
    std::vector<std::string> faults;
    for (const DeviceEntry& device : ledger_.devices) faults.push_back(device.unusable);
    for (const auto& [entry, rows] : cases_) {
      for (const Row& row : rows) {
        if (is_verified(row) || row.not_offered || !blames_the_runner(row.reason)) continue;
        if (row.reason == Reason::no_compiler && waive(*entry, {&row})) continue;
        std::string& fault = faults[device_index(ledger_, row.device)];
        if (fault.empty()) fault = fmt::format("{} (at {})", row_summary(row), entry->id);
      }
    }
    return faults;
  }

  std::string named_device_fault(const LedgerPart& part, const std::string& name,
                                 const std::vector<std::string>& faults) const {
    bool found = false;
    for (const std::string& id : part.devices) {
      const size_t index = device_index(ledger_, id);
      if (local_id(id) != name && word(ledger_.devices[index].kind) != name) continue;
      if (!faults[index].empty()) return faults[index];
      found = true;
    }
    return found ? "" : "the runner does not have it";
  }

  const Ledger& ledger_;
  const Policy& policy_;
  GateDecision& decision_;
  std::vector<CaseRows> cases_;
  std::map<const Waiver*, std::set<const CaseEntry*>> waived_;
  std::map<std::string, ListedItem> not_offered_;
};

}  // namespace

void check_runners_worked(const Ledger& ledger, const Policy& policy, GateDecision& decision) {
  CoverageCheck check(ledger, policy, decision);
  check.check_named_devices();
  check.check_idle_runners();
}

void check_coverage(const Ledger& ledger, const Policy& policy, GateDecision& decision) {
  CoverageCheck check(ledger, policy, decision);
  check.check_named_devices();
  check.check_required_devices();
  check.check_cases();
  check.check_idle_runners();
  check.note_cases_not_offered();
  check.note_waivers();
}

}  // namespace convcheck
