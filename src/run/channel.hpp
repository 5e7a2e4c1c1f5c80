// Messages between the scheduler and a worker.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace convcheck {

enum class Tag {
  // To a worker. `jobs` are a module's.
  build,
  run,  // From the job at `position` on; `text` is the artifact's path.
  // From a worker.
  gpu,             // `text` describes one.
  surveyed,        // There are no more; `text` says why, if there was none.
  ready,           // It can take work.
  pattern_fault,   // Of the job at `position`.
  inputs,          // `text` has the states of the files that went into the build of `jobs`.
  unknown_inputs,  // Those could not be watched.
  built,           // `text` is the artifact's path.
  build_failed,    // `text` is the compiler's message.
  loaded,
  partial_row,  // The next job's row so far, whose findings stand if the worker is lost.
  verdict,      // The next job's row before its diagnosis, which stands if that is lost.
  row,          // The next job's, as JSON, with the `seconds` of its sweep.
  last_row,     // Likewise, but the worker may be damaged, and is to be replaced.
  no_scratch,   // The temporary folder is full or unusable; `text` says how.
  unavailable,  // The machine cannot do what was asked; `text` says why.
};

struct Message {
  Tag tag = Tag::ready;
  std::string text;
  std::vector<size_t> jobs;
  size_t position = 0;
  double seconds = 0;
};

// One end of a stream socket. It does not own the descriptor.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // A peer that has gone shows at the next read.
  void send(const Message& message) const;

  // Waits for more bytes; false once the peer has gone.
  bool read_more();

  // The next whole message among the bytes read.
  std::optional<Message> take();

  // Waits for a whole message; nothing once the peer has gone.
  std::optional<Message> receive();

  int socket() const { return socket_; }

 private:
  int socket_;
  std::string unread_;
};

}  // namespace convcheck
