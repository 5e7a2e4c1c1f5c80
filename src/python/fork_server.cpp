#include "python/fork_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <utility>

#include "device/module.hpp"
#include "sources/path_calls.hpp"
#include "sources/watch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/resources.hpp"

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

// The program gets `descriptor`. The process that is returned ends as it does, and ends it.
pid_t start_watched(const std::vector<std::string>& arguments, int descriptor,
                    const std::filesystem::path& journal, const std::filesystem::path& scratch) {
  return start_child([&] {
    // Tracing the import of a framework would nearly double its time.
    watch_this_process(journal, scratch, Noting::on_request);
    fcntl(descriptor, F_SETFD, 0);
    become_program(arguments);
  });
}

}  // namespace

std::shared_ptr<ForkServer> ForkServer::shared(const std::filesystem::path& program, int gpu,
                                               const std::filesystem::path& scratch,
                                               std::string_view framework) {
  static std::map<std::filesystem::path, std::shared_ptr<ForkServer>> servers;
  const std::filesystem::path folder = scratch / fmt::format("{}-{}", getpid(), framework);
  std::shared_ptr<ForkServer>& server = servers[folder];
  if (server && server->is_alive()) return server;
  server = std::make_shared<ForkServer>(program, gpu, scratch, folder);
  // In a server that lacks the framework, each interpreter imports it for itself.
  if (!server->can_fork_with(framework)) {
    server.reset();
    server = std::make_shared<ForkServer>(program, gpu, scratch, folder);
  }
  server->start_noting();
  return server;
}

ForkServer::ForkServer(const std::filesystem::path& program, int gpu,
                       const std::filesystem::path& scratch, std::filesystem::path folder)
    : folder_(std::move(folder)), journal_(folder_ / "journal") {
  // -B: compiled copies of the user's files are litter. -u: a crash would lose buffered output.
  // start.py explains the prefix.
  std::vector<std::string> arguments{program,
                                     "-Bu",
                                     "-Xpycache_prefix=" + (folder_ / "empty").string(),
                                     unpack_adapter(folder_),
                                     std::to_string(ends_.second.socket()),
                                     std::to_string(gpu),
                                     folder_};
  pid_ = start_watched(arguments, ends_.second.socket(), journal_.path(), scratch);
  ends_.second.close();
  if (!channel_.receive()) {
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
    wait_status_ = wait_for(std::exchange(pid_, 0));
  }
  return wait_status_;
}

bool ForkServer::is_alive() {
  if (pid_ != 0 && waitpid(pid_, &wait_status_, WNOHANG) != 0) pid_ = 0;
  return pid_ != 0;
}

Json ForkServer::ask(const Json& request, int descriptor) {
  channel_.send(request, descriptor);
  std::optional<Json> reply = channel_.receive();
  if (!reply) throw std::runtime_error("Python " + ending_text(reap()));
  return std::move(*reply);
}

bool ForkServer::can_fork_with(std::string_view framework) {
  return ask({{"verb", "preload"}, {"framework", framework}}).at("can_fork");
}

void ForkServer::start_noting() {
  replace_file(folder_ / "filter", path_call_filter(), Durability::best_effort);
  ask({{"verb", "start_noting"}});
}

void ForkServer::begin_row(const std::filesystem::path& journal) {
  const std::filesystem::path caches = folder_ / "row";
  std::filesystem::remove_all(caches);
  std::filesystem::create_directories(caches / "cupy");  // CuPy makes its own only once.
  journal_.begin_row(journal);
}

pid_t ForkServer::fork(int socket) { return ask({{"verb", "fork"}}, socket).at("pid"); }

int ForkServer::end(pid_t interpreter) {
  return ask({{"verb", "end"}, {"pid", interpreter}}).at("status");
}

}  // namespace convcheck
