#include "arrays/python_link.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "device/module.hpp"

namespace convcheck {

PythonLink::PythonLink() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw DeviceError(fmt::format("cannot start Python: {}", std::strerror(errno)));
  }
  socket_ = ends[0];
  far_end_ = ends[1];
}

PythonLink::~PythonLink() {
  close(socket_);
  close_far_end();
}

void PythonLink::close_far_end() {
  if (far_end_ >= 0) close(std::exchange(far_end_, -1));
}

void PythonLink::send(std::string request, int descriptor) const {
  request += '\n';
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  for (size_t done = 0; done < request.size();) {
    iovec rest{request.data() + done, request.size() - done};
    msghdr message{.msg_iov = &rest, .msg_iovlen = 1};
    if (descriptor >= 0 && done == 0) {
      message.msg_control = control.data();
      message.msg_controllen = control.size();
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_len = CMSG_LEN(sizeof descriptor);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    }
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket_, &message, MSG_NOSIGNAL));
    if (sent < 0) return;
    done += static_cast<size_t>(sent);
  }
}

// There is never more than one reply under way.
std::optional<std::string> PythonLink::receive() const {
  std::string line;
  std::array<char, 4096> block{};
  while (!line.ends_with('\n')) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(socket_, block.data(), block.size()));
    if (size <= 0) return std::nullopt;
    line.append(block.data(), static_cast<size_t>(size));
  }
  return line;
}

}  // namespace convcheck
