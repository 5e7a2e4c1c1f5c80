#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string_view>

#include "sources/journal.hpp"
#include "support/channel.hpp"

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
             std::filesystem::path folder);
  ForkServer(const ForkServer&) = delete;
  ForkServer& operator=(const ForkServer&) = delete;
  ~ForkServer();

  // Empties the caches that rows must not share, and notes in `journal` what the server has read,
  // and what it and its descendants read from now on.
  void begin_row(const std::filesystem::path& journal);

  // The interpreter serves `socket`.
  pid_t fork(int socket);

  // Returns the interpreter's wait status. What the interpreters started ends with the last one.
  int end(pid_t interpreter);

 private:
  bool can_fork_with(std::string_view framework);
  void start_noting();
  bool is_alive();
  Json ask(const Json& request, int descriptor = -1);
  int reap();

  std::filesystem::path folder_;  // Its own, in the run's scratch folder.
  SharedJournal journal_;
  std::pair<Channel, Channel> ends_ = Channel::make_pair();
  Channel& channel_ = ends_.first;
  pid_t pid_ = 0;
  int wait_status_ = 0;  // Once `pid_` is zero again.
};

}  // namespace convcheck
