#include "support/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <sstream>
#include <system_error>
#include <tuple>

namespace convcheck {
namespace {

std::vector<char*> argument_vector(const std::vector<std::string>& arguments) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  return argv;
}

std::string cannot_run(const std::string& program, int error) {
  return "cannot run " + program + ": " + std::strerror(error);
}

// `start` is given the descriptor for a child's output. It returns the child, or -1 if there is
// none.
template <class Start>
ProgramResult collect(Start start) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  const pid_t child = start(pipe_ends[1]);
  close(pipe_ends[1]);
  ProgramResult result;
  std::array<char, 4096> block{};
  ssize_t size = 0;
  while ((size = TEMP_FAILURE_RETRY(read(pipe_ends[0], block.data(), block.size()))) > 0) {
    result.output.append(block.data(), static_cast<size_t>(size));
  }
  close(pipe_ends[0]);
  int status = -1;
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  result.succeeded = status == 0;
  if (child > 0 && WIFSIGNALED(status)) result.output += "the process " + ending_text(status);
  return result;
}

// With an `input` descriptor, what it prints as errors is dropped.
ProgramResult spawn_and_read(const std::vector<std::string>& arguments, int input) {
  int error = 0;
  const ProgramResult result = collect([&](int output) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (input < 0) {
      posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    } else {
      posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
      posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    const std::vector<char*> argv = argument_vector(arguments);
    pid_t child = 0;
    error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? child : -1;
  });
  return error == 0 ? result : ProgramResult{false, cannot_run(arguments[0], error)};
}

}  // namespace

ProgramResult run_program(const std::vector<std::string>& arguments) {
  return spawn_and_read(arguments, -1);
}

ProgramResult ask_program(const std::vector<std::string>& arguments, std::string_view input) {
  // A pipe would fill while the program waits for its answers to be read.
  const int file = memfd_create("input", MFD_CLOEXEC);
  ProgramResult result;
  if (pwrite(file, input.data(), input.size(), 0) == std::ssize(input))
    result = spawn_and_read(arguments, file);
  close(file);
  return result;
}

ProgramResult run_in_child(const std::function<void()>& work) {
  int error = 0;
  ProgramResult result = collect([&](int output) {
    const pid_t child = fork();
    if (child < 0) error = errno;
    if (child != 0) return child;
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    try {
      work();
      _exit(0);
    } catch (const std::exception& failure) {
      std::ignore = write(STDERR_FILENO, failure.what(), std::strlen(failure.what()));
    }
    _exit(1);
  });
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a process");
  return result;
}

void become_program(const std::vector<std::string>& arguments) {
  execv(arguments[0].c_str(), argument_vector(arguments).data());
  throw std::runtime_error(cannot_run(arguments[0], errno));
}

std::string ending_text(int wait_status) {
  if (!WIFSIGNALED(wait_status))
    return "exited with status " + std::to_string(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  return "died of signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

std::optional<std::filesystem::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? std::vector<std::string>{"."} : search_path("PATH")) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code absent;
    if (access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, absent)) {
      return std::filesystem::absolute(path);
    }
  }
  return std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::vector<std::string> search_path(const char* variable) {
  std::vector<std::string> folders;
  std::istringstream list(environment_variable(variable));
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  return folders;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace convcheck
