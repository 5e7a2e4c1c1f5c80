#include "sources/watch.hpp"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <unordered_set>
#include <utility>

#include "sources/file_state.hpp"
#include "sources/journal.hpp"
#include "sources/path_calls.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

// Without "." and doubled slashes, or a slash at the end.
std::string without_empty_steps(std::string path) {
  path += '/';
  for (const std::string_view step : {"/./", "//"}) {
    for (size_t at = 0; (at = path.find(step, at)) != std::string::npos;)
      path.erase(at, step.size() - 1);
  }
  path.pop_back();
  return path;
}

class NoteTaker {
 public:
  NoteTaker(fs::path journal, const fs::path& scratch, Noting noting)
      : journal_(std::move(journal)),
        noting_(noting),
        ignored_{"/proc/", "/sys/", "/dev/", scratch.native() + '/'} {}

  void note_call(pid_t thread, bool is_ready) try {
    for (const UsedPath& used : paths_of_call(thread)) {
      const std::string path = without_empty_steps(used.path);
      if (used.use == PathUse::replace || !is_ignored(path)) note_use(used.use, path);
    }
    if (noting_ != Noting::at_end || !is_ready) flush();
  } catch (const HiddenCall&) {
    discard_journal(journal_);
  }

  void flush() {
    if (!pending_.empty()) add_notes(journal_, std::exchange(pending_, {}));
  }

 private:
  bool is_ignored(const std::string& path) const {
    const auto holds_it = [&](const std::string& folder) {
      return path.starts_with(folder) && !(folder == "/dev/" && path.starts_with("/dev/shm/"));
    };
    return path.empty() || std::ranges::any_of(ignored_, holds_it);
  }

  void note_use(PathUse use, const std::string& path) {
    // nvcc looks for the same headers in each of its passes.
    if (use == PathUse::read && path.starts_with("/usr/") && noting_ == Noting::at_end &&
        !system_paths_.insert(path).second)
      return;
    struct stat status {};
    const bool exists = lstat(path.c_str(), &status) == 0;
    switch (use) {
      case PathUse::read:
      case PathUse::look: break;
      case PathUse::follow_link:
        if (!S_ISLNK(status.st_mode)) return;
        break;
      case PathUse::update:
      case PathUse::append:
        if (!exists) return note_made(path);
        if (use == PathUse::append) return;
        break;
      case PathUse::replace: return note_made(path);
      case PathUse::make_folder:
        if (!exists) note(NoteKind::folder, absent_state, path);
        return;
    }
    if (S_ISDIR(status.st_mode)) return;
    if (!exists) return note(NoteKind::seen, absent_state, path);
    const bool reads = use == PathUse::read || use == PathUse::update;
    note(reads ? NoteKind::read : NoteKind::seen,
         made_.contains(path) ? stamp_of(path) : settled_stamp(path), path);
  }

  void note(NoteKind kind, std::string_view stamp, const std::string& path) {
    pending_ += note_text(kind, stamp, path);
  }

  void note_made(const std::string& path) {
    made_.insert(path);
    note(NoteKind::made, absent_state, path);
  }

  fs::path journal_;
  Noting noting_;
  std::string pending_;
  std::unordered_set<std::string> system_paths_;
  std::array<std::string, 4> ignored_;
  std::unordered_set<std::string> made_;  // These are not worth waiting for.
};

void resume(pid_t thread, int wait_status) {
  const int event = wait_status >> 16;
  const int signal = WSTOPSIG(wait_status);
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    // It stays stopped, as it would with no tracer.
    ptrace(PTRACE_LISTEN, thread, nullptr, nullptr);
  } else {
    ptrace(PTRACE_CONT, thread, nullptr, long{event == 0 ? signal : 0});
  }
}

[[noreturn]] void end_likewise(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const rlimit no_core_file{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    static_cast<void>(std::signal(WTERMSIG(wait_status), SIG_DFL));
    static_cast<void>(raise(WTERMSIG(wait_status)));
  }
  _exit(WEXITSTATUS(wait_status));
}

// Calls come in bursts, and waking a core that has gone idle takes longer than serving one.
pid_t next_event(int& wait_status) {
  constexpr long long patience = 100'000;  // Nanoseconds.
  for (const long long start = time_now(); std::abs(time_now() - start) < patience; sched_yield()) {
    if (const pid_t thread = waitpid(-1, &wait_status, __WALL | WNOHANG); thread > 0) return thread;
  }
  return static_cast<pid_t>(TEMP_FAILURE_RETRY(waitpid(-1, &wait_status, __WALL)));
}

// Returns only if the child ends before it has said that it is ready.
void watch(pid_t child, int socket, NoteTaker notes) {
  bool is_ready = false;
  for (;;) {
    int status = 0;
    const pid_t thread = next_event(status);
    if (char word = 0; !is_ready && recv(socket, &word, 1, MSG_DONTWAIT) == 1) {
      is_ready = true;
      closefrom(STDERR_FILENO + 1);  // Other processes learn of a death when a socket closes.
    }
    if (thread < 0 || (thread == child && !WIFSTOPPED(status))) {
      notes.flush();
      if (is_ready) end_likewise(status);
      return;
    }
    if (!WIFSTOPPED(status)) continue;
    if (status >> 16 == PTRACE_EVENT_SECCOMP) notes.note_call(thread, is_ready);
    resume(thread, status);
  }
}

// Sandboxes and emulators may accept each step and still show the watcher nothing.
bool start_and_test_filter(const fs::path& journal) {
  const char* probe = "/convcheck-probe";
  if (!stop_at_path_calls()) return false;
  static_cast<void>(access(probe, F_OK));
  const std::optional<Notes> notes = read_journal(journal);
  return notes && notes->stamps.contains(probe) && truncate(journal.c_str(), 0) == 0;
}

// A filter cannot be removed again.
bool test_filter_in_child(const fs::path& journal) {
  return run_in_child([&] { _exit(start_and_test_filter(journal) ? 0 : 1); }).succeeded;
}

void become_watched(int socket, const fs::path& journal, Noting noting) try {
  const auto test = noting == Noting::on_request ? test_filter_in_child : start_and_test_filter;
  char word = 0;
  if (TEMP_FAILURE_RETRY(read(socket, &word, 1)) != 1 || !test(journal) ||
      write(socket, &word, 1) != 1) {
    _exit(1);
  }
  close(socket);
  static_cast<void>(raise(SIGURG));  // It does nothing but wake the watcher, to read that word.
} catch (const std::exception&) {
  _exit(1);
}

}  // namespace

void watch_this_process(const fs::path& journal, const fs::path& scratch, Noting noting) {
  NoteTaker notes(journal, scratch, noting);
  std::array<int, 2> ends{-1, -1};
  const pid_t child =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  if (child == 0) {
    close(ends[0]);
    become_watched(ends[1], journal, noting);
    return;
  }
  close(ends[1]);
  constexpr long options = PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
  if (child > 0 && ptrace(PTRACE_SEIZE, child, nullptr, options) == 0 &&
      send(ends[0], "", 1, MSG_NOSIGNAL) == 1) {
    watch(child, ends[0], std::move(notes));
  } else if (child > 0) {
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
  close(ends[0]);
  discard_journal(journal);
}

}  // namespace convcheck
