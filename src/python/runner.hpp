#pragma once

#include <filesystem>
#include <map>

#include "arrays/runner.hpp"

namespace convcheck {

struct PythonOptions {
  std::filesystem::path program;
  int cores = 1;
  std::filesystem::path scratch;  // The run's.
  std::filesystem::path journal;  // Takes the files that the row reads; see sources/journal.hpp.
};

// Imports the case's function in a fresh interpreter, which ends with the runner. `device` gives
// memory, and `versions` takes those of Python and the frameworks.
// Throws SubjectFault and DeviceError.
std::unique_ptr<ArrayRunner> python_runner(const Case& subject_case, const PythonOptions& options,
                                           Module& device,
                                           std::map<std::string, std::string>& versions);

}  // namespace convcheck
