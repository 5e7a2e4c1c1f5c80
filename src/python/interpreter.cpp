#include "python/interpreter.hpp"

#include <stdexcept>
#include <utility>

#include "support/process.hpp"

namespace convcheck {

Interpreter::Interpreter(ForkServer& server)
    : server_(server), pid_(server.fork(ends_.second.socket())) {
  ends_.second.close();
}

Interpreter::~Interpreter() {
  try {
    end();
  } catch (const std::exception&) {
    return;  // The server has died, and its interpreters die with it.
  }
}

int Interpreter::end() {
  if (pid_ != 0) wait_status_ = server_.end(std::exchange(pid_, 0));
  return wait_status_;
}

PythonReply Interpreter::receive() {
  const std::optional<Json> keys = channel_.receive();
  if (!keys) throw std::runtime_error("Python " + ending_text(end()));
  return {.outcome = keys->at("outcome"),
          .message = keys->value("message", ""),
          .versions = keys->value("versions", std::map<std::string, std::string>{}),
          .changed_fp_state = keys->at("changed_fp_state"),
          .driver_status = keys->value("driver_status", 0)};
}

}  // namespace convcheck
