#pragma once

#include <map>

#include "python/fork_server.hpp"

namespace convcheck {

struct PythonReply {
  std::string outcome;
  std::string message;
  std::map<std::string, std::string> versions;
  bool changed_fp_state = false;
  int driver_status = 0;  // Of the GPU, after a request that failed.
};

// A Python process that has run no user's code yet. It ends with this object.
class Interpreter {
 public:
  explicit Interpreter(ForkServer& server);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  void send(const Json& request) const { channel_.send(request); }

  // Waits for a reply. If Python has died, throws std::runtime_error, which ends the worker.
  PythonReply receive();

 private:
  int end();

  ForkServer& server_;
  std::pair<Channel, Channel> ends_ = Channel::make_pair();
  Channel& channel_ = ends_.first;
  pid_t pid_;
  int wait_status_ = 0;  // Once `pid_` is zero.
};

}  // namespace convcheck
