#pragma once

#include <optional>
#include <string>

namespace convcheck {

// A socket to a Python process. Each request is a line of JSON, and gets one such line in reply.
class PythonLink {
 public:
  PythonLink();  // Throws DeviceError.
  PythonLink(const PythonLink&) = delete;
  PythonLink& operator=(const PythonLink&) = delete;
  ~PythonLink();

  // Python's end. Close it once Python has it, or its death would not show.
  int far_end() const { return far_end_; }
  void close_far_end();

  // Python gets a copy of `descriptor`, if there is one. A failure shows at the next reply.
  void send(std::string request, int descriptor = -1) const;

  // Waits for a reply. There is none if Python has died.
  std::optional<std::string> receive() const;

 private:
  int socket_ = -1;
  int far_end_ = -1;
};

}  // namespace convcheck
