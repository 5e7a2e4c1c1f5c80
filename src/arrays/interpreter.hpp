#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace convcheck {

// A Python process that runs python/convcheck_adapter.py. It shares the worker's process group
// and output, and ends with it.
class Interpreter {
 public:
  // `gpu` is an ordinal, or -1 for the CPU. Throws DeviceError if the program does not start.
  Interpreter(const std::filesystem::path& program, int gpu, const std::filesystem::path& scratch);

  void send(std::string request) const;

  // Waits for a reply. If Python has died, throws std::runtime_error, which ends the worker.
  std::vector<std::string> receive();

 private:
  bool read_line(std::string& line) const;

  pid_t pid_ = 0;
  int socket_ = -1;
};

}  // namespace convcheck
