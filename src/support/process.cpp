#include "support/process.hpp"

#include <fcntl.h>
#include <sched.h>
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

// Prints without a buffer, which a child shares with its parent.
void print_error(std::string_view text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

pid_t start_child(const std::function<void()>& work) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child != 0) return child;
  // The child never returns into the parent's stack, whose destructors are the parent's.
  try {
    work();
    _exit(0);
  } catch (const std::exception& error) {
    print_error(error.what());
  } catch (...) {
    print_error("an exception was not caught");
  }
  _exit(1);
}

int wait_for(pid_t child) {
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  return ends;
}

ProgramResult run_in_child(const std::function<void()>& work) {
  const std::array pipe = make_pipe();
  const pid_t child = start_child([&] {
    dup2(pipe[1], STDOUT_FILENO);
    dup2(pipe[1], STDERR_FILENO);
    work();
  });
  close(pipe[1]);
  ProgramResult result;
  std::array<char, 4096> block{};
  ssize_t size = 0;
  while ((size = TEMP_FAILURE_RETRY(read(pipe[0], block.data(), block.size()))) > 0) {
    result.output.append(block.data(), static_cast<size_t>(size));
  }
  close(pipe[0]);
  const int status = wait_for(child);
  result.succeeded = status == 0;
  if (WIFSIGNALED(status)) result.output += "the process " + ending_text(status);
  return result;
}

ProgramResult run_program(const std::vector<std::string>& arguments) {
  return run_in_child([&] { become_program(arguments); });
}

ProgramResult ask_program(const std::vector<std::string>& arguments, std::string_view input) {
  return run_in_child([&] {
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    // A pipe would fill while the program waits for its answers to be read.
    const int file = memfd_create("input", MFD_CLOEXEC);
    if (pwrite(file, input.data(), input.size(), 0) != std::ssize(input)) _exit(1);
    dup2(file, STDIN_FILENO);
    become_program(arguments);
  });
}

void become_program(const std::vector<std::string>& arguments) {
  execvp(arguments[0].c_str(), argument_vector(arguments).data());
  throw std::runtime_error("cannot run " + arguments[0] + ": " + std::strerror(errno));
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
