// A ledger's record of the files that its subjects read, and how those of several runs join.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

void sort_without_repeats(std::vector<std::string>& names);

// Returns the list's id, for CaseEntry::absent.
std::string add_absent_list(std::vector<std::string> paths, Ledger& ledger);

// Null if the ledger, which is in order, has none with this id.
const AbsentList* find_absent_list(const Ledger& ledger, std::string_view id);

// Runs on other devices read other files, so the entry takes all that either run read. Two hashes
// of one path are a conflict.
void join_sources(CaseEntry& kept, const CaseEntry& other);

// Marks the cases of a merged ledger that rest on two states of one file.
void mark_conflicting_sources(Ledger& ledger);

}  // namespace convcheck
