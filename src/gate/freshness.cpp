#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "gate/checks.hpp"
#include "ledger/sources.hpp"
#include "report/explain.hpp"
#include "sources/routine.hpp"
#include "sources/scan.hpp"
#include "sources/users_files.hpp"

namespace convcheck {
namespace {

using Names = std::vector<std::string>;

std::string with_names(const std::string& lead, const Names& names) {
  return names.empty() ? "" : lead + first_few({names.begin(), names.end()}, 3);
}

std::vector<const Case*> addresses_of(const std::vector<Case>& cases) {
  std::vector<const Case*> addresses;
  addresses.reserve(cases.size());
  for (const Case& one : cases) addresses.push_back(&one);
  return addresses;
}

// Each function says why a case's rows may not hold for its files as they are now, or says nothing.
class SourceCheck {
 public:
  SourceCheck(const Ledger& ledger, const std::vector<Case>& cases)
      : ledger_(ledger),
        users_files_(addresses_of(cases), {}),
        scanner_([this](const std::string& path) { return users_files_.has(path); }) {}

  std::string change(const CaseEntry& ran, const Case& now) {
    for (const auto check :
         {&SourceCheck::changed_during_run, &SourceCheck::changed_files, &SourceCheck::new_files,
          &SourceCheck::changed_routine, &SourceCheck::gaps_in_scan}) {
      if (std::string text = (this->*check)(ran, now); !text.empty()) return text;
    }
    return {};
  }

 private:
  static bool was_scanned(const CaseEntry& ran) { return ran.scanned || !ran.strictness; }

  std::string changed_during_run(const CaseEntry& ran, const Case& /*now*/) {
    return with_names("its sources changed during the run: ", ran.unsteady);
  }

  std::string changed_files(const CaseEntry& ran, const Case& now) {
    Names changed;
    for (const auto& [name, hash] : ran.sources) {
      const std::string path = now.folder / name;
      // The first release recorded the system's headers too, where a case named their folder.
      if (state_of(path) != hash && (ran.strictness || users_files_.has(path)))
        changed.push_back(name);
    }
    return with_names("its sources have changed: ", changed);
  }

  std::string new_files(const CaseEntry& ran, const Case& now) {
    Names appeared;
    for (const std::string& id : ran.absent) {
      const auto [known, is_new] = appeared_.try_emplace({id, now.folder});
      for (const std::string& name : is_new ? find_absent_list(ledger_, id)->paths : Names{}) {
        if (stamp_of(now.folder / name) != absent_state) known->second.push_back(name);
      }
      std::ranges::copy(known->second, std::back_inserter(appeared));
    }
    sort_without_repeats(appeared);
    return with_names("files that it looked for have appeared: ", appeared);
  }

  std::string changed_routine(const CaseEntry& ran, const Case& now) {
    const bool is_same = has_own_code(now.subject) ||
                         (ran.routine.empty() ? !was_scanned(ran) || has_released_routines_
                                              : ran.routine == routine_digest(now));
    return is_same ? "" : "it ran another routine than this convcheck has for it";
  }

  std::string gaps_in_scan(const CaseEntry& ran, const Case& now) {
    if (!was_scanned(ran) || !has_own_code(now.subject)) return {};
    const Scan scan = scanner_.scan(now.subject.code);
    std::set<std::string> recorded;
    for (const auto& [name, hash] : ran.sources)
      recorded.insert((now.folder / name).lexically_normal());
    Names added;
    for (const auto& [path, state] : scan.files) {
      if (state != absent_state && !recorded.contains(path))
        added.push_back(users_files_.name_of(path, now));
    }
    if (!added.empty()) return with_names("its sources have changed: ", added);
    if (scan.doubt.empty()) return {};
    return "the run did not trace what it read, and " + scan.doubt +
           "; run it again with this convcheck, on a machine that allows ptrace";
  }

  const Ledger& ledger_;
  UsersFiles users_files_;
  Scanner scanner_;
  bool has_released_routines_ = routines_are_as_first_released();
  std::map<std::pair<std::string, std::string>, Names> appeared_;  // By list and folder.
};

// Empty if the case is as it was when it ran.
std::string change_in_case(const CaseEntry& ran, const CaseEntry& now) {
  if (ran.digest != now.digest || ran.on != now.on) return "the case has changed";
  if (ran.known_failures != now.known_failures) return "its known failures have changed";
  return !ran.strictness || ran.strictness == now.strictness ? "" : "the case has changed";
}

}  // namespace

void check_freshness(const Ledger& ledger, const PresentCases& present, GateDecision& decision) {
  std::unordered_map<std::string_view, size_t> unmatched;
  for (size_t i = 0; i < present.entries.size(); ++i) unmatched[present.entries[i].id] = i;
  SourceCheck sources(ledger, present.cases);
  Listing stale{"Stale ledgers, not made from the present cases"};
  for (const CaseEntry& ran : ledger.cases) {
    const auto match = unmatched.extract(ran.id);
    if (match.empty()) {
      stale.items.push_back({ran.id, "it is in the ledgers, but not among the cases"});
      continue;
    }
    const CaseEntry& now = present.entries[match.mapped()];
    std::string change = change_in_case(ran, now);
    if (change.empty()) change = sources.change(ran, present.cases[match.mapped()]);
    if (!change.empty()) stale.items.push_back({ran.id, std::move(change), &now});
  }
  for (const CaseEntry& entry : present.entries) {
    if (unmatched.contains(entry.id))
      stale.items.push_back({entry.id, "it is in no ledger", &entry});
  }
  decision.add(ExitCode::not_verified, std::move(stale));
}

}  // namespace convcheck
