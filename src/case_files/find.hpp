// Which files the paths on a command line stand for.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct CaseFiles {
  std::vector<std::string> files;
  std::vector<std::string> notes;  // One for each file that may hold cases and is not among them.
};

// A folder stands for its case files at any depth, sorted. What convcheck reads or writes for other
// purposes is left out, so that it may lie beside the cases. Throws InputError.
CaseFiles find_case_files(const std::vector<std::string>& paths);

bool has_case_file_name(std::string_view path);

}  // namespace convcheck
