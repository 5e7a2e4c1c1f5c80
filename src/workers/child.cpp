#include "workers/child.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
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
  const std::array output = make_pipe();
  const pid_t parent = getpid();
  pid_ = start_child([&] {
    become_worker(parent, output[1]);
    work(ends_.second);
  });
  setpgid(pid_, pid_);
  ends_.second.close();
  close(output[1]);
  output_pipe_ = output[0];
  fcntl(output_pipe_, F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  if (pid_ > 0) reap();
  close(output_pipe_);
}

void forget_output() { std::ignore = write(STDERR_FILENO, &output_mark, 1); }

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
  return wait_for(std::exchange(pid_, 0));
}

std::string Child::end_and_describe() {
  const int status = reap();
  read_output();
  const std::string end = "the process " + ending_text(status);
  return output_.empty() ? end : end + ", after printing:\n" + output_;
}

}  // namespace convcheck
