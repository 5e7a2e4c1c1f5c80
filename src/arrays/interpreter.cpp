#include "arrays/interpreter.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "device/module.hpp"
#include "support/files.hpp"
#include "support/json_document.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"

namespace convcheck {

Interpreter::Interpreter(const std::filesystem::path& program, int gpu,
                         const std::filesystem::path& scratch) {
  const std::filesystem::path adapter = scratch / "convcheck_adapter.py";
  replace_file(adapter, resource("python/convcheck_adapter.py"), Durability::best_effort);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw DeviceError(fmt::format("cannot start Python: {}", std::strerror(errno)));
  }
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], ends[1]);  // It stays open across exec.
  // -B: a compiled copy of the user's file could be stale, and is litter.
  std::array<std::string, 5> arguments{program, "-B", adapter, std::to_string(ends[1]),
                                       std::to_string(gpu)};
  std::array<char*, arguments.size() + 1> argv{};
  std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });
  const int error = posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (std::string greeting; error != 0 || !read_line(greeting)) {
    close(socket_);
    throw DeviceError(
        fmt::format("{} does not start as Python 3.9 or later; name another with --python",
                    program.string()),
        Reason::no_framework);
  }
}

void Interpreter::send(std::string request) const {
  request += '\n';
  for (std::string_view rest = request; !rest.empty();) {
    const ssize_t sent =
        TEMP_FAILURE_RETRY(::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) return;  // It shows at the next reply.
    rest.remove_prefix(static_cast<size_t>(sent));
  }
}

// There is never more than one reply under way.
bool Interpreter::read_line(std::string& line) const {
  std::array<char, 4096> block{};
  while (!line.ends_with('\n')) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(socket_, block.data(), block.size()));
    if (size <= 0) return false;
    line.append(block.data(), static_cast<size_t>(size));
  }
  return true;
}

std::vector<std::string> Interpreter::receive() {
  std::string line;
  if (!read_line(line)) {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
    throw std::runtime_error("Python " + ending_text(status));
  }
  const JsonDocument reply("Python's reply", std::move(line));
  std::vector<std::string> parts;
  for (const JsonValue& part : reply.root().array()) parts.push_back(part.string());
  return parts;
}

}  // namespace convcheck
