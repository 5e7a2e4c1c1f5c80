#include "sources/path_calls.hpp"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <filesystem>
#include <optional>

namespace convcheck {
#if defined(__x86_64__) || defined(__aarch64__)
namespace {

enum class CallKind { look, status, read_link, open, open_by_struct, create, make_folder, rename };

struct PathCall {
  unsigned number;
  CallKind kind;
  bool takes_folder;  // Each path follows the descriptor of the folder that it starts from.
  int flags_at = 0;   // For `status`: the argument that may make it an fstat or an lstat.
};

// Older C libraries have no names for these, whose numbers are the same on every processor.
constexpr unsigned openat2_number = 437;
constexpr unsigned faccessat2_number = 439;

// Not lstat, which is half of all calls. It serves to resolve paths, and a link is then read.
constexpr auto path_calls = std::to_array<PathCall>({
    {SYS_openat, CallKind::open, true},          {openat2_number, CallKind::open_by_struct, true},
    {SYS_newfstatat, CallKind::status, true, 3}, {SYS_statx, CallKind::status, true, 2},
    {SYS_faccessat, CallKind::look, true},       {faccessat2_number, CallKind::look, true},
    {SYS_readlinkat, CallKind::read_link, true}, {SYS_execve, CallKind::look, false},
    {SYS_execveat, CallKind::look, true},        {SYS_mkdirat, CallKind::make_folder, true},
    {SYS_renameat, CallKind::rename, true},      {SYS_renameat2, CallKind::rename, true},
#ifdef __x86_64__
    {SYS_open, CallKind::open, false},           {SYS_creat, CallKind::create, false},
    {SYS_stat, CallKind::look, false},           {SYS_access, CallKind::look, false},
    {SYS_readlink, CallKind::read_link, false},  {SYS_mkdir, CallKind::make_folder, false},
    {SYS_rename, CallKind::rename, false},
#endif
});

using Word = unsigned long long;

struct StoppedCall {
  Word number;
  std::array<Word, 4> arguments;
};

#ifdef __x86_64__
constexpr unsigned own_architecture = AUDIT_ARCH_X86_64;
StoppedCall call_in(const user_regs_struct& r) {
  return {r.orig_rax, {r.rdi, r.rsi, r.rdx, r.r10}};
}
#else
constexpr unsigned own_architecture = AUDIT_ARCH_AARCH64;
StoppedCall call_in(const user_regs_struct& r) {
  return {r.regs[8], {r.regs[0], r.regs[1], r.regs[2], r.regs[3]}};
}
#endif

std::vector<sock_filter> call_filter() {
  const auto load = [](size_t offset) {
    return sock_filter BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<unsigned>(offset));
  };
  constexpr sock_filter stop = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE);
  constexpr sock_filter go_on = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  // A 32-bit program numbers its calls otherwise, so it stops at them all.
  std::vector<sock_filter> filter{load(offsetof(seccomp_data, arch)),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0), stop,
                                  load(offsetof(seccomp_data, nr))};
  for (const PathCall& call : path_calls) {
    std::vector<sock_filter> answer{stop};
    if (call.kind == CallKind::status) {
      answer = {load(offsetof(seccomp_data, args) + sizeof(Word) * call.flags_at),
                BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW, 1, 0),
                stop, go_on};
    }
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.number, 0,
                              static_cast<unsigned char>(answer.size())));
    filter.insert(filter.end(), answer.begin(), answer.end());
  }
  filter.push_back(go_on);
  return filter;
}

// Zero for a null pointer, or if the thread has been killed.
Word word_at(pid_t thread, Word address) {
  errno = 0;
  const long word = ptrace(PTRACE_PEEKDATA, thread, address, nullptr);
  if (errno != 0 && errno != ESRCH && address != 0) throw HiddenCall();
  return errno == 0 ? static_cast<Word>(word) : 0;
}

// Some of the bytes at an address, and none from the next page, which may not be there.
std::string bytes_at(pid_t thread, Word address) {
  constexpr size_t block = 256;
  std::string bytes(block - address % block, '\0');
  const iovec here{bytes.data(), bytes.size()};
  const iovec there{std::bit_cast<void*>(address), bytes.size()};
  if (process_vm_readv(thread, &here, 1, &there, 1, 0) == std::ssize(bytes)) return bytes;
  // Some sandboxes lack that call.
  const size_t skipped = address % sizeof(Word);
  const auto word =
      std::bit_cast<std::array<char, sizeof(Word)>>(word_at(thread, address - skipped));
  return {word.begin() + skipped, word.end()};
}

std::string text_at(pid_t thread, Word address) {
  std::string text;
  while (text.size() < PATH_MAX && text.find('\0') == std::string::npos)
    text += bytes_at(thread, address + text.size());
  return text.substr(0, text.find('\0'));
}

// Empty if there is none, or if it starts from a descriptor that is not a folder's.
std::string path_at(pid_t thread, int folder, Word address) {
  std::string path = text_at(thread, address);
  if (constexpr std::string_view here = "/proc/self/cwd/"; path.starts_with(here)) {
    path.erase(0, here.size());
    folder = AT_FDCWD;
  }
  if (path.empty() || path.starts_with('/')) return path;
  std::error_code absent;
  const std::filesystem::path start = std::filesystem::read_symlink(
      folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread)
                         : fmt::format("/proc/{}/fd/{}", thread, folder),
      absent);
  if (absent && folder == AT_FDCWD) throw HiddenCall();
  return start.is_absolute() ? start / path : "";
}

std::optional<PathUse> use_in_open(Word flags) {
  if ((flags & O_TRUNC) != 0) return PathUse::replace;
  const bool reads = (flags & O_ACCMODE) != O_WRONLY;
  if ((flags & O_CREAT) != 0) return reads ? PathUse::update : PathUse::append;
  return reads ? std::optional(PathUse::read) : std::nullopt;
}

}  // namespace

std::string path_call_filter() {
  const std::vector<sock_filter> filter = call_filter();
  return {reinterpret_cast<const char*>(filter.data()), filter.size() * sizeof(sock_filter)};
}

bool stop_at_path_calls() {
  std::vector<sock_filter> filter = call_filter();
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0UL, 0UL) == 0;
}

std::vector<UsedPath> paths_of_call(pid_t thread) {
  user_regs_struct registers{};
  iovec room{&registers, sizeof registers};
  std::vector<UsedPath> paths;
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &room) != 0) {
    if (errno == ESRCH) return paths;  // It was killed before the call.
    throw HiddenCall();
  }
  const StoppedCall stopped = call_in(registers);
  const auto call = std::ranges::find(path_calls, stopped.number, &PathCall::number);
  if (room.iov_len != sizeof registers || call == path_calls.end()) throw HiddenCall();

  size_t next = 0;
  const auto take_path = [&] {
    const int folder =
        call->takes_folder ? static_cast<int>(stopped.arguments.at(next++)) : AT_FDCWD;
    return path_at(thread, folder, stopped.arguments.at(next++));
  };
  const auto add = [&](std::optional<PathUse> use, const std::string& path) {
    if (use && !path.empty()) paths.push_back({*use, path});
  };
  const std::string path = take_path();
  switch (call->kind) {
    case CallKind::look:
    case CallKind::status: add(PathUse::look, path); break;
    case CallKind::read_link: add(PathUse::follow_link, path); break;
    case CallKind::open: add(use_in_open(stopped.arguments.at(next)), path); break;
    case CallKind::open_by_struct:
      add(use_in_open(word_at(thread, stopped.arguments.at(next))), path);
      break;
    case CallKind::create: add(PathUse::replace, path); break;
    case CallKind::make_folder: add(PathUse::make_folder, path); break;
    case CallKind::rename:
      add(PathUse::read, path);
      add(PathUse::replace, take_path());
      break;
  }
  return paths;
}

#else
// On other processors, nothing is watched.
bool stop_at_path_calls() { return false; }
std::string path_call_filter() { return {}; }
std::vector<UsedPath> paths_of_call(pid_t /*thread*/) { throw HiddenCall(); }
#endif

}  // namespace convcheck
