#include "ledger/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "support/hash.hpp"

namespace convcheck {
namespace {

void join_names(std::vector<std::string>& kept, const std::vector<std::string>& other) {
  if (other.empty()) return;
  kept.insert(kept.end(), other.begin(), other.end());
  sort_without_repeats(kept);
}

bool lacks_a_file_that_it_has(const Ledger& ledger, const CaseEntry& entry) {
  return std::ranges::any_of(entry.absent, [&](const std::string& id) {
    const std::vector<std::string>& absent = find_absent_list(ledger, id)->paths;
    return std::ranges::any_of(entry.sources, [&](const auto& source) {
      return std::ranges::binary_search(absent, source.first);
    });
  });
}

// Each shard records only its own cases' files, so the runs are compared across cases too.
void mark_cases_that_disagree(std::vector<CaseEntry>& cases) {
  using Place = std::pair<std::string, std::string_view>;
  std::map<Place, std::string_view> hashes;  // Empty where there are two.
  const auto for_each_source = [&](auto action) {
    for (CaseEntry& entry : cases) {
      if (entry.sources.empty()) continue;
      const std::string folder = std::filesystem::path(entry.file).parent_path();
      for (const auto& [path, hash] : entry.sources)
        action(entry, hash, hashes.try_emplace({folder, path}, hash).first->second);
    }
  };
  for_each_source([](CaseEntry&, std::string_view hash, std::string_view& common) {
    if (common != hash) common = {};
  });
  for_each_source([](CaseEntry& entry, std::string_view hash, std::string_view& common) {
    entry.conflicting |= common != hash;
  });
}

}  // namespace

void sort_without_repeats(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

std::string add_absent_list(std::vector<std::string> paths, Ledger& ledger) {
  sort_without_repeats(paths);
  std::string text;
  for (const std::string& path : paths) (text += path) += '\0';
  std::string id = short_hash(text);
  if (std::ranges::count(ledger.absent, id, &AbsentList::id) == 0)
    ledger.absent.push_back({id, std::move(paths)});
  return id;
}

const AbsentList* find_absent_list(const Ledger& ledger, std::string_view id) {
  const auto list = std::ranges::lower_bound(ledger.absent, id, std::less{}, &AbsentList::id);
  return list != ledger.absent.end() && list->id == id ? &*list : nullptr;
}

void join_sources(CaseEntry& kept, const CaseEntry& other) {
  for (const auto& [path, hash] : other.sources)
    kept.conflicting |= kept.sources.try_emplace(path, hash).first->second != hash;
  if (kept.routine.empty()) kept.routine = other.routine;
  kept.conflicting |= !other.routine.empty() && other.routine != kept.routine;
  // An entry with no strictness is from a release that only scanned.
  kept.scanned |= other.scanned || kept.strictness.has_value() != other.strictness.has_value();
  join_names(kept.absent, other.absent);
  join_names(kept.unsteady, other.unsteady);
  join_names(kept.uncommitted, other.uncommitted);
}

void mark_conflicting_sources(Ledger& ledger) {
  for (CaseEntry& entry : ledger.cases)
    entry.conflicting |= lacks_a_file_that_it_has(ledger, entry);
  // Runs of other cases may be of other projects, whose files have the same names.
  const auto has_same_cases = [&](const LedgerPart& part) {
    return part.plan == ledger.parts.front().plan;
  };
  if (ledger.parts.size() > 1 && std::ranges::all_of(ledger.parts, has_same_cases))
    mark_cases_that_disagree(ledger.cases);
}

}  // namespace convcheck
