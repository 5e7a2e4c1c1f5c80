#pragma once

#include <poll.h>

#include <csignal>
#include <span>

namespace convcheck {

// While it lives, SIGINT, SIGTERM and SIGHUP only end a wait, so that a run can stop in order.
// The signal then takes its usual course.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // Waits until a descriptor is ready or the time is up; false if a signal has come.
  bool wait(std::span<pollfd> descriptors, double seconds) const;

 private:
  sigset_t usual_mask_{};
  int signals_ = -1;
};

}  // namespace convcheck
