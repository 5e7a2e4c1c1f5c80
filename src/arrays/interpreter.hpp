#pragma once

#include <map>

#include "arrays/fork_server.hpp"

namespace convcheck {

struct PythonReply {
  std::string outcome;
  std::string message;
  std::map<std::string, std::string> versions;
  bool changed_fp_state = false;
};

// A Python process that has run no user's code yet. It ends with this object.
class Interpreter {
 public:
  explicit Interpreter(ForkServer& server);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  void send(std::string request) const { link_.send(std::move(request)); }

  // Waits for a reply. If Python has died, throws std::runtime_error, which ends the worker.
  PythonReply receive();

 private:
  int end();

  ForkServer& server_;
  PythonLink link_;
  pid_t pid_;
  int wait_status_ = 0;  // Once `pid_` is zero.
};

}  // namespace convcheck
