#include "arrays/fork_server.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <map>
#include <utility>

#include "device/module.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// Returns the file to run.
std::filesystem::path unpack_adapter(const std::filesystem::path& scratch) {
  for (const Resource& file : resources()) {
    if (file.path.starts_with("python/"))
      replace_file(scratch / file.path, file.content, Durability::best_effort);
  }
  return scratch / "python/start.py";
}

int whole_number(const JsonDocument& reply, std::string_view key) {
  return static_cast<int>(reply.root().at(key).integer(0, std::numeric_limits<int>::max()));
}

}  // namespace

std::shared_ptr<ForkServer> ForkServer::shared(const std::filesystem::path& program, int gpu,
                                               const std::filesystem::path& scratch,
                                               std::string_view framework) {
  static std::map<std::filesystem::path, std::shared_ptr<ForkServer>> servers;
  const std::filesystem::path journal = scratch / fmt::format("read-for-{}", framework);
  std::shared_ptr<ForkServer>& server = servers[journal];
  if (server && server->is_alive()) return server;
  server = std::make_shared<ForkServer>(program, gpu, scratch, journal);
  // In a server that lacks the framework, each interpreter imports it for itself.
  if (!server->can_fork_with(framework)) {
    server.reset();
    server = std::make_shared<ForkServer>(program, gpu, scratch, journal);
  }
  return server;
}

ForkServer::ForkServer(const std::filesystem::path& program, int gpu,
                       const std::filesystem::path& scratch, std::filesystem::path journal)
    : journal_(std::move(journal)) {
  replace_file(journal_, "", Durability::best_effort);
  // -B: compiled copies of the user's files are litter. -u: a crash would lose buffered output.
  // start.py explains the prefix.
  std::vector<std::string> arguments{program,
                                     "-Bu",
                                     "-Xpycache_prefix=" + (scratch / "empty").string(),
                                     unpack_adapter(scratch),
                                     std::to_string(link_.far_end()),
                                     std::to_string(gpu),
                                     scratch,
                                     journal_};
  std::vector<char*> argv(arguments.size() + 1);
  for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // It stays open across exec.
  posix_spawn_file_actions_adddup2(&actions, link_.far_end(), link_.far_end());
  if (posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ) != 0) pid_ = 0;
  posix_spawn_file_actions_destroy(&actions);
  link_.close_far_end();
  if (!link_.receive()) {
    reap();
    throw DeviceError(
        fmt::format("{} does not start as Python 3.9 or later; name another with --python",
                    program.string()),
        Reason::no_framework);
  }
}

ForkServer::~ForkServer() { reap(); }

int ForkServer::reap() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid_, &wait_status_, 0));
    pid_ = 0;
  }
  return wait_status_;
}

bool ForkServer::is_alive() {
  if (pid_ != 0 && waitpid(pid_, &wait_status_, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0;
}

JsonDocument ForkServer::ask(std::string request, int descriptor) {
  link_.send(std::move(request), descriptor);
  std::optional<std::string> reply = link_.receive();
  if (!reply) throw std::runtime_error("Python " + ending_text(reap()));
  return {"Python's reply", std::move(*reply)};
}

bool ForkServer::can_fork_with(std::string_view framework) {
  return ask(fmt::format(R"({{"verb": "preload", "framework": "{}"}})", framework))
      .root()
      .at("can_fork")
      .boolean();
}

pid_t ForkServer::fork(int socket, const std::filesystem::path& journal) {
  return whole_number(
      ask(fmt::format(R"({{"verb": "fork", "journal": {}}})", json_string(journal.string())),
          socket),
      "pid");
}

int ForkServer::end(pid_t interpreter) {
  return whole_number(ask(fmt::format(R"({{"verb": "end", "pid": {}}})", interpreter)), "status");
}

}  // namespace convcheck
