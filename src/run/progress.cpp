#include "run/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>

namespace convcheck {

Progress::Progress(size_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) != 0) {
  show();
}

Progress::~Progress() {
  if (on_terminal_) std::cerr << "\r\033[K";
}

void Progress::count(const Row& row) {
  ++done_;
  if ((row.status == Status::fail && !row.known) || row.unexpected_pass) ++failed_;
  const std::chrono::milliseconds pause(on_terminal_ ? 50 : 10'000);
  if (std::chrono::steady_clock::now() - shown_ >= pause) show();
}

void Progress::show() {
  shown_ = std::chrono::steady_clock::now();
  const std::string line = fmt::format("checked {} of {} rows, {} failing", done_, total_, failed_);
  std::cerr << (on_terminal_ ? "\r" + line : line + "\n");
}

}  // namespace convcheck
