#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "support/channel.hpp"

namespace convcheck {

// A forked worker. It and all that it starts end with this object, or with this process.
class Child {
 public:
  explicit Child(const std::function<void(Channel&)>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Channel& channel() { return ends_.first; }

  // What it prints comes through here, and only the end of that is kept.
  int output_pipe() const { return output_pipe_; }
  void read_output();

  // Does not wait, so that many can end side by side.
  void kill() const;

  // Ends it, and says how it ended and what it last printed.
  std::string end_and_describe();

 private:
  int reap();

  pid_t pid_ = 0;
  std::pair<Channel, Channel> ends_ = Channel::make_pair();
  int output_pipe_ = -1;
  std::string output_;
};

// For a child: what it has printed so far stays out of the description of its end. The mark travels
// with the output, because the parent may read the next row's words before the last row's result.
void forget_output();

}  // namespace convcheck
