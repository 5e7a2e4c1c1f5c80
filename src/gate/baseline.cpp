#include <algorithm>
#include <set>

#include "gate/checks.hpp"
#include "gate/regressions.hpp"
#include "gate/row_change.hpp"
#include "ledger/devices.hpp"
#include "ledger/order.hpp"
#include "report/explain.hpp"
#include "strictness/narrowing.hpp"

namespace convcheck {
namespace {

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

bool is_known_failure(const Row& row) { return verdict_of(row) == RowVerdict::known_failure; }

class BaselineCheck {
 public:
  BaselineCheck(const Ledger& ledger, const Ledger& baseline, Regressions& regressions)
      : ledger_(ledger), baseline_(baseline), regressions_(regressions) {
    for (const DeviceEntry& device : baseline.devices) {
      successors_.push_back(successors_of(device, baseline, ledger));
    }
  }

  void compare(const CaseRows& old, const CaseRows* now) {
    if (std::ranges::none_of(old.rows, is_verified)) return;
    if (now == nullptr) {
      return regressions_.add({Regression::removed, old.entry, nullptr, {"no case has this id"}});
    }
    regressions_.add(
        {Regression::weakened, old.entry, now->entry, narrowings(*old.entry, *now->entry)});
    for (const Row& row : old.rows) {
      if (!is_verified_by_device(baseline_, row)) continue;
      compare_coverage(row, old, *now);
      compare_faults(row, old, *now);
    }
    compare_known_failures(old, *now);
  }

  Listing mended{"Known failures of the baseline that now pass"};

 private:
  bool succeeds(const Row& now, const Row& old) const {
    return is_verified_by_device(baseline_, old) &&
           successors_[device_index(baseline_, old.device)].contains(now.device);
  }

  // Among the rows on the devices that took over from the old row's, the one that verifies most.
  const Row* best_row(const CaseRows& now, const Row& old) const {
    const auto merit = [](const Row& row) {
      return std::tuple(is_verified(row), row.status == Status::pass, row.coverage, row.inputs,
                        ~row.failures[FindingKind::value]);
    };
    const Row* best = nullptr;
    for (const Row& row : now.rows) {
      if (succeeds(row, old) && (best == nullptr || merit(row) > merit(*best))) best = &row;
    }
    return best;
  }

  void compare_coverage(const Row& old, const CaseRows& old_case, const CaseRows& new_case) {
    const Row* now = best_row(new_case, old);
    FoundRegression found{Regression::unverified,     old_case.entry, new_case.entry, {},
                          &device_of(baseline_, old), {&old}};
    if (now != nullptr) found.rows.push_back(now);
    if (now == nullptr || !is_verified(*now)) {
      found.phrases = {now == nullptr ? "no longer run" : row_summary(*now)};
    } else if (verdict_of(*now) != RowVerdict::failure) {  // No policy accepts a failure.
      found.kind = Regression::weakened;
      found.phrases = lost_coverage(in_its_run(baseline_, *old_case.entry, old),
                                    in_its_run(ledger_, *new_case.entry, *now));
    }
    regressions_.add(found);
    if (now != nullptr && is_known_failure(old) && verdict_of(*now) == RowVerdict::pass)
      mended.items.push_back(
          {row_name(*now, device_of(ledger_, *now)), old.message, new_case.entry});
  }

  void compare_faults(const Row& old, const CaseRows& old_case, const CaseRows& new_case) {
    for (const Row& now : new_case.rows) {
      if (!is_known_failure(now) || !succeeds(now, old)) continue;
      const auto faults_since = [&](const Row& before) {
        return added_faults(in_its_run(baseline_, *old_case.entry, before),
                            in_its_run(ledger_, *new_case.entry, now));
      };
      // Among several devices of one model, this one may have had these faults in the baseline too.
      const auto was_as_bad = [&](const Row& other) {
        return succeeds(now, other) && faults_since(other).empty();
      };
      if (&now != best_row(new_case, old) && std::ranges::any_of(old_case.rows, was_as_bad))
        continue;
      FoundRegression found{
          kind_of_known_failure(old_case), old_case.entry, new_case.entry, faults_since(old),
          &device_of(baseline_, old),      {&old, &now}};
      if (found.phrases.empty()) continue;
      if (old.status == Status::pass) {
        found.phrases = {"it passed in the baseline; now " + row_summary(now)};
      } else {
        found.kind = Regression::grown;
      }
      regressions_.add(found);
    }
  }

  // Finds a new known failure that shows on none of the baseline's devices: on a new one, or on
  // none yet.
  void compare_known_failures(const CaseRows& old, const CaseRows& now) {
    const std::string& declared = now.entry->known_failures;
    if (declared.empty() || declared == old.entry->known_failures ||
        count_rows(old, RowVerdict::pass) == 0)
      return;
    FoundRegression found{
        kind_of_known_failure(old), old.entry, now.entry, {"it passed in the baseline"}};
    for (const Row& row : now.rows) {
      const auto precedes = [&](const Row& before) { return succeeds(row, before); };
      if (is_known_failure(row) && std::ranges::none_of(old.rows, precedes))
        found.rows.push_back(&row);
    }
    const size_t known_rows = count_rows(now, RowVerdict::known_failure);
    const bool is_unseen = old.entry->known_failures.empty() && known_rows == 0;
    const bool has_spread =
        !found.rows.empty() && known_rows > count_rows(old, RowVerdict::known_failure);
    if (is_unseen || has_spread) regressions_.add(found);
  }

  // Only a case's first known failure is new. Any later one makes it grow.
  static Regression kind_of_known_failure(const CaseRows& old) {
    return old.entry->known_failures.empty() ? Regression::known_failure : Regression::grown;
  }

  const Ledger& ledger_;
  const Ledger& baseline_;
  Regressions& regressions_;
  std::vector<std::set<std::string_view>> successors_;
};

}  // namespace

void check_baseline(const Ledger& ledger, const Ledger& baseline, const Policy& policy,
                    GateDecision& decision) {
  Regressions regressions(policy);
  BaselineCheck check(ledger, baseline, regressions);
  join_cases(rows_by_case(baseline), rows_by_case(ledger),
             [&](const CaseRows* old, const CaseRows* now) {
               if (old != nullptr) check.compare(*old, now);
             });
  regressions.finish(decision);
  decision.add(ExitCode::ok, std::move(check.mended));
}

}  // namespace convcheck
