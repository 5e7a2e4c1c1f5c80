#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "arrays/python_link.hpp"
#include "support/json_document.hpp"

namespace convcheck {

// A Python process that imports a framework once, and forks the interpreters of each row. It runs
// none of the user's code. All of them share the worker's process group and output, and end with
// it. If the server has died, a request throws std::runtime_error, which ends the worker.
class ForkServer {
 public:
  // The worker's server for this framework, which starts at the first call. `gpu` is an ordinal,
  // or -1 for the CPU. Throws DeviceError if the program does not start.
  static std::shared_ptr<ForkServer> shared(const std::filesystem::path& program, int gpu,
                                            const std::filesystem::path& scratch,
                                            std::string_view framework);

  ForkServer(const std::filesystem::path& program, int gpu, const std::filesystem::path& scratch,
             std::filesystem::path journal);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  // The interpreter serves `socket`, and notes the files that it reads in `journal`.
  pid_t fork(int socket, const std::filesystem::path& journal);

  // Returns the interpreter's wait status. What the interpreters started ends with the last one.
  int end(pid_t interpreter);

  // The files that the server read, on which every row depends.
  const std::filesystem::path& journal() const { return journal_; }

 private:
  bool can_fork_with(std::string_view framework);
  bool is_alive();
  JsonDocument ask(std::string request, int descriptor = -1);
  int reap();

  std::filesystem::path journal_;
  PythonLink link_;
  pid_t pid_ = 0;
  int wait_status_ = 0;  // Once `pid_` is zero again.
};

}  // namespace convcheck
