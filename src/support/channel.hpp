// How convcheck's processes talk, be they workers or Python: a line of JSON for each message.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "support/json_text.hpp"

namespace convcheck {

// One end of a pair of sockets.
class Channel {
 public:
  // Close the far end once the other process has it, or that process's death would not show.
  static std::pair<Channel, Channel> make_pair();

  Channel(Channel&& other) noexcept : socket_(std::exchange(other.socket_, -1)) {}
  ~Channel() { close(); }

  // The peer gets a copy of `descriptor`, if there is one. Bytes that are not UTF-8 are replaced.
  // A peer that has gone shows at the next read.
  void send(const Json& message, int descriptor = -1) const;

  // Waits for more bytes; false once the peer has gone.
  bool read_more();

  // The next whole message among the bytes read. A line that is not JSON gives a discarded value.
  std::optional<Json> take();

  // Waits for a whole message; nothing once the peer has gone.
  std::optional<Json> receive();

  int socket() const { return socket_; }
  void close();

 private:
  explicit Channel(int socket) : socket_(socket) {}

  int socket_;
  std::string unread_;
};

}  // namespace convcheck
