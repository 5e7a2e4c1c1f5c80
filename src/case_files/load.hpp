#pragma once

#include <string>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// For `identify`, a case need not say how it rounds, even from float to integer.
enum class Modes { stated, may_be_unknown };

// The cases of these files and folders, in order; with no path, the built-in catalogue.
// Files that are passed over are named on standard error.
// Throws InputError, naming the file, the place, the cause and the likely fix.
std::vector<Case> load_cases(const std::vector<std::string>& paths, Modes modes = Modes::stated);

// `text` is that of a case file which would lie in `folder`.
std::vector<Case> load_cases_from_text(std::string text, const std::filesystem::path& folder);

// The cases of one embedded file, or of an embedded folder such as "cases/ptx/".
std::vector<Case> load_embedded_cases(std::string_view resource_path);

}  // namespace convcheck
