#include "run/source_record.hpp"

#include <algorithm>

#include "ledger/sources.hpp"
#include "run/commit.hpp"
#include "sources/journal.hpp"
#include "sources/routine.hpp"
#include "sources/scan.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

std::string path_of_file(const Case& subject_case) {
  return subject_case.folder / std::filesystem::path(subject_case.file).filename();
}

}  // namespace

void SourceRecord::add_build(const std::vector<size_t>& jobs,
                             const std::optional<FileStates>& files) {
  const Reading& reading = readings_.emplace_back(files.value_or(Reading{}));
  for (const size_t job : jobs) {
    built_jobs_.insert(job);
    Known& known = known_[plan_.jobs[job].subject_case];
    known.readings.push_back(&reading);
    known.is_whole &= files.has_value();
  }
}

void SourceRecord::add_row(size_t index, const Row& row) {
  const Job& job = plan_.jobs[index];
  if (job.is_self_test) return;
  Known& known = known_[job.subject_case];
  if (!has_own_code(job.subject_case->subject) || job.subject_case->built_in) return;
  if (const std::optional<Notes> notes = read_journal(journal_path(context_, index))) {
    const UsersFiles users_files = context_.users_files.without(notes->system_folders);
    Reading& reading = readings_.emplace_back();
    for (const auto& [path, stamp] : notes->stamps) {
      if (users_files.has(path, stamp)) reading[path] = state_at_stamp(path, stamp);
    }
    known.readings.push_back(&reading);
  } else if (row.status != Status::unverified && is_watched_as_it_runs(job)) {
    const bool never_ran =
        !is_interpreted(job) &&
        std::ranges::count(row.findings, FindingKind::build, &Finding::kind) != 0;
    known.is_whole &= never_ran;
  }
  if (row.status != Status::unverified && compiles_users_code(job))
    known.is_whole &= built_jobs_.contains(index);
}

void SourceRecord::write(const std::vector<Case>& cases, Ledger& ledger) {
  scan_the_unwatched();
  for (Reading& reading : readings_) {
    for (auto& [path, state] : reading) {
      if (!is_embedded(path) && state != state_of(path)) state = unsteady_state;
    }
  }
  for (const auto& [subject_case, known] : known_) {
    CaseEntry& entry = ledger.cases.at(static_cast<size_t>(subject_case - cases.data()));
    entry.routine = routine_digest(*subject_case);
    entry.scanned = !known.is_whole;
    name_files(*subject_case, known, entry, ledger);
  }
  if (!ledger.commit.empty()) compare_with_commit(cases, ledger);
}

void SourceRecord::scan_the_unwatched() {
  Scanner scanner([&](const std::string& path) { return context_.users_files.has(path); });
  for (auto& [subject_case, known] : known_) {
    if (!has_own_code(subject_case->subject) || (known.is_whole && !subject_case->built_in))
      continue;
    Reading& reading = readings_.emplace_back(scanner.scan(subject_case->subject.code).files);
    // The gate scans again, and so finds any file that appears.
    std::erase_if(reading, [](const auto& file) { return file.second == absent_state; });
    mark_changes_since(start_, reading);
    known.readings.push_back(&reading);
  }
}

void SourceRecord::name_files(const Case& subject_case, const Known& known, CaseEntry& entry,
                              Ledger& ledger) {
  const auto name_of = [&](const std::string& path) {
    return context_.users_files.name_of(path, subject_case);
  };
  for (const Reading* reading : known.readings) {
    const auto [id, is_new] = absent_ids_.try_emplace({reading, subject_case.folder});
    std::vector<std::string> absent;
    for (const auto& [path, state] : *reading) {
      if (state == unsteady_state) {
        entry.unsteady.push_back(name_of(path));
      } else if (state != absent_state) {
        entry.sources[name_of(path)] = state;
      } else if (is_new) {
        absent.push_back(name_of(path));
      }
    }
    if (!absent.empty()) id->second = add_absent_list(std::move(absent), ledger);
    if (!id->second.empty()) entry.absent.push_back(id->second);
  }
  sort_without_repeats(entry.unsteady);
  sort_without_repeats(entry.absent);
}

void SourceRecord::compare_with_commit(const std::vector<Case>& cases, Ledger& ledger) const {
  std::set<std::string> paths;
  std::set<std::string> folders{std::filesystem::current_path()};
  for (const Case& one : cases) {
    if (!one.built_in && paths.insert(path_of_file(one)).second) folders.insert(one.folder);
  }
  for (const Reading& reading : readings_) {
    for (const auto& [path, state] : reading) {
      if (!is_embedded(path) && !path.ends_with('/')) paths.insert(path);
    }
  }
  const auto uncommitted = uncommitted_files(paths, folders, ledger.commit, context_.scratch);
  ledger.commit_compared = uncommitted.has_value();
  if (!uncommitted) return;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Case& one = cases[i];
    if (one.built_in) continue;
    // Git saw the files as they are now, which says nothing of one that has changed.
    std::vector<std::string> names = ledger.cases[i].unsteady;
    const std::string file = path_of_file(one);
    const std::string state = state_of(file);
    if (uncommitted->contains(file) || (state != one.file_hash && !is_stream(file)))
      names.push_back(context_.users_files.name_of(file, one));
    const auto known = known_.find(&one);
    for (const std::string& path : known == known_.end() ? std::set<std::string>{} : *uncommitted) {
      const auto has_it = [&](const Reading* reading) { return reading->contains(path); };
      if (std::ranges::any_of(known->second.readings, has_it))
        names.push_back(context_.users_files.name_of(path, one));
    }
    sort_without_repeats(names);
    ledger.cases[i].uncommitted = std::move(names);
  }
}

}  // namespace convcheck
