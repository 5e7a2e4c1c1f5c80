#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gate/checks.hpp"
#include "ledger/devices.hpp"
#include "ledger/order.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

// Hosted runners change their CPU model from job to job.
const std::string& hardware_of(const DeviceEntry& device) {
  return device.kind == DeviceKind::cpu ? device.architecture : device.model;
}

bool is_same_hardware(const DeviceEntry& a, const DeviceEntry& b) {
  return a.kind == b.kind && hardware_of(a) == hardware_of(b);
}

// The ids of the devices that now do the work of one of the baseline's: the same hardware, on the
// same runner if possible; failing that, hardware that is new since the baseline.
std::set<std::string_view> successors_of(const DeviceEntry& old, const Ledger& baseline,
                                         const Ledger& ledger) {
  std::set<std::string_view> on_same_runner;
  std::set<std::string_view> same;
  std::set<std::string_view> newcomers;
  for (const DeviceEntry& device : ledger.devices) {
    if (!device.unusable.empty()) continue;
    const auto is_like = [&](const DeviceEntry& other) { return is_same_hardware(device, other); };
    if (is_like(old)) {
      same.insert(device.id);
      if (device.runner == old.runner && device.load == old.load) on_same_runner.insert(device.id);
    } else if (device.kind == old.kind && std::ranges::none_of(baseline.devices, is_like)) {
      newcomers.insert(device.id);
    }
  }
  if (!on_same_runner.empty()) return on_same_runner;
  return same.empty() ? newcomers : same;
}

size_t count_rows(const CaseRows& each, RowVerdict verdict) {
  return std::ranges::count(each.rows, verdict, verdict_of);
}

class BaselineCheck {
 public:
  BaselineCheck(const Ledger& ledger, const Ledger& baseline, const Policy& policy)
      : baseline_(baseline),
        policy_(policy),
        same_inputs_(ledger.asked.generator == baseline.asked.generator) {
    for (const DeviceEntry& device : baseline.devices) {
      successors_.push_back(successors_of(device, baseline, ledger));
    }
  }

  void compare(const CaseRows& old, const CaseRows* now) {
    if (std::ranges::none_of(old.rows, is_verified)) return;
    if (now == nullptr) return report(Regression::removed, *old.entry, nullptr, "");
    compare_meanings(old, *now);
    for (const Row& row : old.rows) {
      if (is_verified_by_device(baseline_, row)) compare_row(row, old, *now);
    }
  }

  void finish(GateDecision& decision) {
    for (Listing& listing : regressions_) decision.add(ExitCode::failed, std::move(listing));
    decision.add(ExitCode::ok, std::move(accepted_));
    Listing unused{"Accepted changes that match nothing, and can be removed"};
    for (const Acceptance& rule : policy_.accept) {
      if (!used_.contains(&rule)) unused.items.push_back({rule.place, rule.reason});
    }
    decision.add(ExitCode::ok, std::move(unused));
  }

 private:
  void compare_meanings(const CaseRows& old_case, const CaseRows& new_case) {
    const CaseEntry& old = *old_case.entry;
    const CaseEntry& now = *new_case.entry;
    if (old.demands != now.demands) {
      const std::string before = conversion_text(old);
      const std::string after = conversion_text(now);
      report(Regression::weakened, now, nullptr,
             before == after ? "its layout, NaN rule, domain, emits or forbids changed"
                             : fmt::format("it was {}, and is {}", before, after));
    }
    if (!std::ranges::includes(now.witnesses, old.witnesses)) {
      report(Regression::weakened, now, nullptr, "a witness was removed");
    }
    const bool covers_more =
        old.known_failures.empty() || count_rows(new_case, RowVerdict::known_failure) >
                                          count_rows(old_case, RowVerdict::known_failure);
    if (!now.known_failures.empty() && now.known_failures != old.known_failures && covers_more &&
        count_rows(old_case, RowVerdict::pass) > 0) {
      report(Regression::known_failure, now, nullptr, "it passed in the baseline");
      marked_ = &now;
    }
  }

  // The row that shows the most, among the successors of a device.
  const Row* best_row(const CaseRows& now, size_t old_device) const {
    const auto merit = [](const Row& row) {
      return std::tuple(is_verified(row), row.status == Status::pass, row.coverage, row.inputs,
                        ~row.mismatches);
    };
    const Row* best = nullptr;
    for (const Row& row : now.rows) {
      if (!successors_[old_device].contains(row.device)) continue;
      if (best == nullptr || merit(row) > merit(*best)) best = &row;
    }
    return best;
  }

  void compare_row(const Row& old, const CaseRows& old_case, const CaseRows& new_case) {
    const size_t index = device_index(baseline_, old.device);
    const auto found = [&](Regression kind, std::string text) {
      report(kind, *new_case.entry, &baseline_.devices[index], std::move(text));
    };
    const Row* now = best_row(new_case, index);
    if (now == nullptr) return found(Regression::unverified, "no longer run");
    if (!is_verified(*now)) return found(Regression::unverified, row_summary(*now));
    if (is_red(*now) || verdict_of(old) == RowVerdict::failure) return;

    const bool redefined = old_case.entry->digest != new_case.entry->digest;
    if (now->known && old.status == Status::pass) {
      if (marked_ != new_case.entry) found(Regression::known_failure, "it passed in the baseline");
    } else if (now->coverage < old.coverage || (same_inputs_ && now->inputs < old.inputs)) {
      found(Regression::weakened,
            fmt::format("{}; now {}", coverage_text(old), coverage_text(*now)));
    } else if (redefined && now->subject != old.subject) {
      found(Regression::weakened,
            fmt::format("it tested {}, and tests {}", old.subject, now->subject));
    } else if (now->known && now->inputs == old.inputs &&
               (now->mismatches > old.mismatches || now->clobbers > old.clobbers ||
                now->overruns > old.overruns)) {
      found(Regression::known_failure,
            fmt::format("{}; now {}", row_summary(old), row_summary(*now)));
    }
  }

  void report(Regression kind, const CaseEntry& entry, const DeviceEntry* device,
              std::string text) {
    std::string name = device == nullptr ? entry.id : entry.id + " on " + device_label(*device);
    for (const Acceptance& rule : policy_.accept) {
      if (std::ranges::count(rule.changes, kind) > 0 && rule.covers(entry.id) &&
          glob_allows(rule.model, device == nullptr ? "" : device->model)) {
        used_.insert(&rule);
        accepted_.items.push_back(
            {std::move(name), fmt::format("{}: {}", word(kind), rule.reason)});
        return;
      }
    }
    regressions_.at(static_cast<size_t>(kind))
        .items.push_back({std::move(name), std::move(text), &entry});
  }

  const Ledger& baseline_;
  const Policy& policy_;
  bool same_inputs_;  // Counts from different generators cannot be compared.
  std::vector<std::set<std::string_view>> successors_;
  const CaseEntry* marked_ = nullptr;  // The last case found to be newly marked as a whole.
  std::array<Listing, words<Regression>.size()> regressions_{{
      {"Verified in the baseline, and now UNVERIFIED"},
      {"Verified in the baseline, and now removed"},
      {"Weakened since the baseline"},
      {"Newly marked as a known failure"},
  }};
  Listing accepted_{"Changes from the baseline that the policy accepts"};
  std::set<const Acceptance*> used_;
};

}  // namespace

void check_baseline(const Ledger& ledger, const Ledger& baseline, const Policy& policy,
                    GateDecision& decision) {
  BaselineCheck check(ledger, baseline, policy);
  join_cases(rows_by_case(baseline), rows_by_case(ledger),
             [&](const CaseRows* old, const CaseRows* now) {
               if (old != nullptr) check.compare(*old, now);
             });
  check.finish(decision);
}

}  // namespace convcheck
