#include "support/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace convcheck {

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return {Channel(ends[0]), Channel(ends[1])};
}

void Channel::close() {
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
}

void Channel::send(const Json& message, int descriptor) const {
  std::string line = message.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  for (size_t done = 0; done < line.size();) {
    iovec rest{line.data() + done, line.size() - done};
    msghdr packet{.msg_iov = &rest, .msg_iovlen = 1};
    if (descriptor >= 0 && done == 0) {
      packet.msg_control = control.data();
      packet.msg_controllen = control.size();
      cmsghdr* header = CMSG_FIRSTHDR(&packet);
      header->cmsg_len = CMSG_LEN(sizeof descriptor);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    }
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_, &packet, MSG_NOSIGNAL));
    if (sent < 0) return;
    done += static_cast<size_t>(sent);
  }
}

bool Channel::read_more() {
  std::array<char, 1 << 16> block;
  const ssize_t size = TEMP_FAILURE_RETRY(read(socket_, block.data(), block.size()));
  if (size > 0) unread_.append(block.data(), static_cast<size_t>(size));
  return size > 0;
}

std::optional<Json> Channel::take() {
  const size_t end = unread_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  Json message = Json::parse(std::string_view(unread_).substr(0, end), nullptr, false);
  unread_.erase(0, end + 1);
  return message;
}

std::optional<Json> Channel::receive() {
  std::optional<Json> message = take();
  while (!message && read_more()) message = take();
  return message;
}

}  // namespace convcheck
