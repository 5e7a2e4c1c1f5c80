// What git says of the files that a run read.
#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

namespace convcheck {

// That of the working folder's checkout, else the one that CI names; empty if there is neither.
std::string checked_out_commit();

// Those of `paths` that differ from the commit, or from HEAD in a checkout that lacks it. A path
// may be one where nothing is. What git ignores does not count, nor what lies outside the checkouts
// around `folders`. Nothing if there is no checkout, or if git does not answer.
std::optional<std::set<std::string>> uncommitted_files(const std::set<std::string>& paths,
                                                       const std::set<std::string>& folders,
                                                       const std::string& commit,
                                                       const std::filesystem::path& scratch);

}  // namespace convcheck
