// Gathers the files that each case's subject read as it was built and as it ran, for the ledger.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "plan/plan.hpp"
#include "sources/file_state.hpp"

namespace convcheck {

class SourceRecord {
 public:
  SourceRecord(const RunContext& context, const Plan& plan) : context_(context), plan_(plan) {}

  // The user's files that went into the build of these jobs, or into its failure, if that is known.
  void add_build(const std::vector<size_t>& jobs, const std::optional<FileStates>& files);

  // Once the job's row is final.
  void add_row(size_t job, const Row& row);

  // The ledger's cases are those of `cases`, in their order.
  void write(const std::vector<Case>& cases, Ledger& ledger);

 private:
  // The user's files of one build or one row. The cases of a module share one.
  using Reading = FileStates;

  struct Known {
    std::vector<const Reading*> readings;
    bool is_whole = true;  // Otherwise something was not watched.
  };

  void scan_the_unwatched();
  void name_files(const Case& subject_case, const Known& known, CaseEntry& entry, Ledger& ledger);
  void compare_with_commit(const std::vector<Case>& cases, Ledger& ledger) const;

  const RunContext& context_;
  const Plan& plan_;
  long long start_ = time_now();
  std::deque<Reading> readings_;
  std::set<size_t> built_jobs_;
  std::map<const Case*, Known> known_;
  // The id of each reading's list of absent files, as named from a case's folder.
  std::map<std::pair<const Reading*, std::string>, std::string> absent_ids_;
};

}  // namespace convcheck
