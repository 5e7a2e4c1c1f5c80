#include "workers/interruption.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace convcheck {

Interruption::Interruption() {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&held, number);  // As under nohup.
  }
  sigprocmask(SIG_BLOCK, &held, &usual_mask_);
  signals_ = signalfd(-1, &held, SFD_CLOEXEC);
}

Interruption::~Interruption() {
  close(signals_);
  sigprocmask(SIG_SETMASK, &usual_mask_, nullptr);
}

bool Interruption::wait(std::span<pollfd> descriptors, double seconds) const {
  std::vector<pollfd> all(descriptors.begin(), descriptors.end());
  all.push_back({signals_, POLLIN});  // It is never read, so the signal stays pending.
  poll(all.data(), all.size(),
       static_cast<int>(std::ceil(1000 * std::clamp(seconds, 0.0, 1000.0))));
  std::copy_n(all.begin(), descriptors.size(), descriptors.begin());
  return all.back().revents == 0;
}

}  // namespace convcheck
