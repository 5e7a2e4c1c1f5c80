#include "arrays/fork_server.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <map>
#include <utility>

#include "device/module.hpp"
#include "sources/path_calls.hpp"
#include "sources/watch.hpp"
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

// The program gets `descriptor`. The process that is returned ends as it does, and ends it.
pid_t start_watched(const std::vector<std::string>& arguments, int descriptor,
                    const std::filesystem::path& journal, const std::filesystem::path& scratch) {
  if (const pid_t pid = fork(); pid != 0) return pid;
  try {
    // Tracing the import of a framework would nearly double its time.
    watch_this_process(journal, scratch, Noting::on_request);
    fcntl(descriptor, F_SETFD, 0);
    become_program(arguments);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  _exit(1);
}

int whole_number(const JsonDocument& reply, std::string_view key) {
  return static_cast<int>(reply.root().at(key).integer(0, std::numeric_limits<int>::max()));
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
                                     std::to_string(link_.far_end()),
                                     std::to_string(gpu),
                                     folder_};
  pid_ = std::max(start_watched(arguments, link_.far_end(), journal_.path(), scratch), 0);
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

void ForkServer::start_noting() {
  replace_file(folder_ / "filter", path_call_filter(), Durability::best_effort);
  ask(R"({"verb": "start_noting"})");
}

void ForkServer::begin_row(const std::filesystem::path& journal) {
  const std::filesystem::path caches = folder_ / "row";
  std::filesystem::remove_all(caches);
  std::filesystem::create_directories(caches / "cupy");  // CuPy makes its own only once.
  journal_.begin_row(journal);
}

pid_t ForkServer::fork(int socket) {
  return whole_number(ask(R"({"verb": "fork"})", socket), "pid");
}

int ForkServer::end(pid_t interpreter) {
  return whole_number(ask(fmt::format(R"({{"verb": "end", "pid": {}}})", interpreter)), "status");
}

}  // namespace convcheck
