#include "arrays/interpreter.hpp"

#include <stdexcept>
#include <utility>

#include "support/process.hpp"

namespace convcheck {

Interpreter::Interpreter(ForkServer& server) : server_(server), pid_(server.fork(link_.far_end())) {
  link_.close_far_end();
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
  std::optional<std::string> line = link_.receive();
  if (!line) throw std::runtime_error("Python " + ending_text(end()));
  const JsonDocument document("Python's reply", std::move(*line));
  const JsonValue& keys = document.root();
  PythonReply reply{.outcome = keys.at("outcome").string(),
                    .changed_fp_state = keys.at("changed_fp_state").boolean()};
  if (const JsonValue* message = keys.find("message")) reply.message = message->string();
  if (const JsonValue* versions = keys.find("versions")) {
    for (const JsonValue& version : versions->members())
      reply.versions[version.key] = version.string();
  }
  return reply;
}

}  // namespace convcheck
