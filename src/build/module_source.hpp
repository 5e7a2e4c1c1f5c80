// Fills the templates of kernels/templates/ to make a module's source.
#pragma once

#include <span>
#include <string>

#include "cases/case.hpp"
#include "inputs/calls.hpp"

namespace convcheck {

// A module has entry points for each of its subjects, which are numbered from 0.
// Only blocks have an `audit` of their own; for the rest it is a SweepTask.
enum class Entry { apply, constants, sweep, audit, fill, probe };

std::string entry_name(Entry entry, size_t subject_number);

struct ModuleSubject {
  const Case* subject_case = nullptr;
  const Code* code = nullptr;
  std::vector<Entry> entries;
  std::optional<Calls> constants;  // With Entry::constants.
};

// The subjects' includes and preambles must be equal.
std::string module_source(std::span<const ModuleSubject> subjects);

}  // namespace convcheck
