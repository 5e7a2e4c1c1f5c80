#pragma once

#include <map>

#include "arrays/runner.hpp"

namespace convcheck {

struct PythonSetting {
  std::filesystem::path program;
  int gpu = -1;  // An ordinal, or -1 for the CPU.
  int cores = 1;
  std::filesystem::path scratch;
};

// An import that fails leaves no runner to ask for `files_read`.
class ImportFault : public SubjectFault {
 public:
  ImportFault(const SubjectFault& fault, std::map<std::filesystem::path, std::string> files)
      : SubjectFault(fault), files_read(std::move(files)) {}
  std::map<std::filesystem::path, std::string> files_read;
};

// Imports the case's function in a fresh interpreter, which ends with the runner. `device` gives
// memory, and `versions` takes those of Python and the frameworks.
// Throws ImportFault and DeviceError.
std::unique_ptr<ArrayRunner> load_function(const Case& subject_case, const PythonSetting& setting,
                                           Module& device,
                                           std::map<std::string, std::string>& versions);

}  // namespace convcheck
