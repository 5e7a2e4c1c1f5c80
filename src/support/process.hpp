#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace convcheck {

struct ProgramResult {
  bool succeeded = false;
  std::string output;  // Standard output and standard error, interleaved.
};

// Runs arguments[0] with no shell between.
ProgramResult run_program(const std::vector<std::string>& arguments);

// Likewise, with this for its standard input. The result leaves out its standard error.
ProgramResult ask_program(const std::vector<std::string>& arguments, std::string_view input = {});

// Forks, and has the child call `work`, which may replace it with a program. The child succeeds if
// `work` returns, and prints the message of anything that it throws.
pid_t start_child(const std::function<void()>& work);

// Returns its wait status.
int wait_for(pid_t child);

// Starts a child, and waits for it.
ProgramResult run_in_child(const std::function<void()>& work);

// The end to read, and then the end to write.
std::array<int, 2> make_pipe();

// Replaces this process. Throws if it cannot.
[[noreturn]] void become_program(const std::vector<std::string>& arguments);

// "exited with status 1", from what waitpid gives.
std::string ending_text(int wait_status);

// A name with a slash stands for itself; any other is looked for on PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Empty if it is not set.
std::string environment_variable(const char* name);

// The folders that a variable such as PATH lists.
std::vector<std::string> search_path(const char* variable);

// The cores that this process may use.
int usable_cores();

}  // namespace convcheck
