#pragma once

#include <chrono>

#include "ledger/ledger.hpp"

namespace convcheck {

// Counts rows on standard error: in place on a terminal, and a line now and then in a log.
class Progress {
 public:
  explicit Progress(size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void count(const Row& row);

 private:
  void show();

  size_t total_;
  size_t done_ = 0;
  size_t failed_ = 0;
  bool on_terminal_;
  std::chrono::steady_clock::time_point shown_;
};

}  // namespace convcheck
