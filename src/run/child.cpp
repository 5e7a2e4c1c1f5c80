#include "run/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <tuple>

#include "support/process.hpp"

namespace convcheck {
namespace {

constexpr size_t kept_output = 2000;
constexpr char output_mark = '\x1e';

// The child leads a process group, which any compiler that it starts belongs to.
void become_worker(pid_t parent, int output) {
  setpgid(0, 0);
  static_cast<void>(std::signal(SIGTERM, [](int) { ::kill(0, SIGKILL); }));
  static_cast<void>(std::signal(SIGINT, SIG_DFL));
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(1);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
}

}  // namespace

Child::Child(const std::function<void(Channel&)>& work) {
  std::array<int, 2> sockets{};
  std::array<int, 2> output{};
  const pid_t parent = getpid();
  static_cast<void>(std::fflush(nullptr));
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0 ||
      pipe2(output.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  }
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  if (pid_ == 0) {
    become_worker(parent, output[1]);
    Channel channel(sockets[1]);
    try {
      work(channel);
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
    } catch (...) {
      fmt::print(stderr, "an exception was not caught\n");
    }
    _exit(1);  // Never back into the parent's stack, whose destructors are the parent's.
  }
  setpgid(pid_, pid_);
  close(sockets[1]);
  close(output[1]);
  channel_ = Channel(sockets[0]);
  output_pipe_ = output[0];
  fcntl(output_pipe_, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  if (pid_ > 0) reap();
  close(channel_.socket());
  close(output_pipe_);
}

void disown_output() { std::ignore = write(STDERR_FILENO, &output_mark, 1); }

void Child::read_output() {
  std::array<char, 1 << 16> block;
  const ssize_t size = read(output_pipe_, block.data(), block.size());
  if (size > 0) output_.append(block.data(), static_cast<size_t>(size));
  if (const size_t mark = output_.rfind(output_mark); mark != std::string::npos)
    output_.erase(0, mark + 1);
  if (output_.size() > kept_output) output_.erase(0, output_.size() - kept_output);
}

void Child::kill() const {
  if (pid_ > 0) ::kill(-pid_, SIGKILL);
}

int Child::reap() {
  kill();
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return status;
}

std::string Child::obituary() {
  const int status = reap();
  read_output();
  const std::string end = "the process " + ending_text(status);
  return output_.empty() ? end : end + ", after printing:\n" + output_;
}

}  // namespace convcheck
