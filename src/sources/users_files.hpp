// Tells the user's files from the machine's. A ledger records only the user's, since the gate may
// run on another machine.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// The nearest folder, from this one up, that holds a .git; empty if there is none.
std::filesystem::path checkout_around(std::filesystem::path folder);

// Every file is the user's, unless it lies in a folder of the system, a tool or a cache. Where such
// a folder and one of the project both hold it, the inner decides. The project is the working
// folder, those of the cases and of their subjects' files, and the checkouts around these.
class UsersFiles {
 public:
  UsersFiles(const std::vector<const Case*>& cases, const std::vector<std::string>& tool_folders);

  UsersFiles without(const std::vector<std::string>& tool_folders) const;

  // The file's state or stamp, if it is known, may save a look at it.
  bool has(const std::string& path, std::string_view state = {}) const;

  // The path from the case's folder. A file that is found by an absolute path does not move with
  // the checkout, so it keeps that path.
  std::string name_of(const std::string& path, const Case& subject_case) const;

 private:
  void add_tool_folder(const std::string& folder);
  bool holds_the_project(const std::string& folder) const;
  bool is_hidden_in_home(const std::string& path) const;
  const std::string& real_folder(const std::string& folder) const;

  // Each is free of links, and ends in a slash.
  std::vector<std::string> project_;
  std::vector<std::string> system_;
  std::vector<std::string> search_paths_;  // These are as the environment spells them.
  std::string home_;
  mutable std::unordered_map<std::string, std::string> real_folders_;
};

}  // namespace convcheck
