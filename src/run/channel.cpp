#include "run/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace convcheck {
namespace {

// Both ends are one binary, so this goes as it lies in memory. The jobs and the text follow.
struct Envelope {
  size_t tag;
  size_t position;
  double seconds;
  size_t job_count;
  size_t text_size;
};

}  // namespace

void Channel::send(const Message& message) const {
  const Envelope envelope{static_cast<size_t>(message.tag), message.position, message.seconds,
                          message.jobs.size(), message.text.size()};
  std::string bytes(reinterpret_cast<const char*>(&envelope), sizeof envelope);
  bytes.append(reinterpret_cast<const char*>(message.jobs.data()),
               message.jobs.size() * sizeof(size_t));
  bytes += message.text;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return;
    rest.remove_prefix(static_cast<size_t>(sent));
  }
}

bool Channel::read_more() {
  std::array<char, 1 << 16> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(socket_, block.data(), block.size()));
  if (size > 0) unread_.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

std::optional<Message> Channel::take() {
  Envelope envelope{};
  if (unread_.size() < sizeof envelope) return std::nullopt;
  std::memcpy(&envelope, unread_.data(), sizeof envelope);
  const size_t text_at = sizeof envelope + envelope.job_count * sizeof(size_t);
  if (unread_.size() < text_at + envelope.text_size) return std::nullopt;
  Message message{static_cast<Tag>(envelope.tag), unread_.substr(text_at, envelope.text_size),
                  std::vector<size_t>(envelope.job_count), envelope.position, envelope.seconds};
  unread_.copy(reinterpret_cast<char*>(message.jobs.data()), text_at - sizeof envelope,
               sizeof envelope);
  unread_.erase(0, text_at + envelope.text_size);
  return message;
}

std::optional<Message> Channel::receive() {
  std::optional<Message> message = take();
  while (!message && read_more()) message = take();
  return message;
}

}  // namespace convcheck
