#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace convcheck {

struct ProgramResult {
  bool succeeded = false;
  std::string output;  // Standard output and standard error, interleaved.
};

// Runs arguments[0] with no shell between, in `folder` if one is given.
ProgramResult run_program(const std::vector<std::string>& arguments,
                          const std::filesystem::path& folder = {});

// "exited with status 1", from what waitpid gives.
std::string ending_text(int wait_status);

// A name with a slash stands for itself; any other is looked for on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Empty if it is not set.
std::string environment_variable(const char* name);

// The cores that this process may use.
int usable_cores();

}  // namespace convcheck
