#include "sources/file_state.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <set>
#include <thread>
#include <unordered_map>

#include "support/hash.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using FileStatus = struct stat;

constexpr long long one_second = 1'000'000'000;

// That of a link itself only where it leads to a folder, whose own times change with its content.
std::optional<FileStatus> status_of(const std::string& path) {
  FileStatus status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if (S_ISDIR(status.st_mode) && lstat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

long long change_time(const FileStatus& status) {
  return status.st_ctim.tv_sec * one_second + status.st_ctim.tv_nsec;
}

std::string stamp_from(const std::optional<FileStatus>& status) {
  if (!status) return std::string(absent_state);
  if (S_ISDIR(status->st_mode)) return "folder";
  return fmt::format("{}:{}:{}", status->st_ino, status->st_size, change_time(*status));
}

long long time_to_settle(const FileStatus& status) {
  // Some file systems keep whole seconds.
  const long long tick = status.st_ctim.tv_nsec == 0 ? one_second : one_second / 50;
  const long long age = time_now() - change_time(status);
  return age >= 0 && age < tick ? tick - age : 0;
}

std::string hash_of_names(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__pycache__") names.insert(name);
  }
  return content_hash(fmt::to_string(fmt::join(names, "/")));
}

// From the link's own folder, so that it stays the same when the checkout moves.
std::string hash_of_link(const fs::path& link) {
  std::error_code absent;
  return content_hash(fs::relative(link, link.parent_path(), absent).native());
}

// Many builds read the same headers, so a hash is kept for as long as the file keeps its stamp.
std::string hash_of_content(const std::string& path, const FileStatus& status) {
  static std::unordered_map<std::string, std::string> hashes;
  const std::string stamp = stamp_from(status);
  if (const auto known = hashes.find(stamp + path); known != hashes.end()) return known->second;
  const bool is_settled = time_to_settle(status) == 0;
  std::string hash = file_hash(path).value_or("unreadable");
  if (stamp_of(path) != stamp) return std::string(unsteady_state);
  if (is_settled) hashes[stamp + path] = hash;
  return hash;
}

std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find('\0'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace

void add_state(FileStates& states, const std::string& path, std::string_view state) {
  const auto [known, is_new] = states.try_emplace(path, state);
  if (!is_new && known->second != state) known->second = unsteady_state;
}

std::string state_of(const std::string& path) {
  const std::optional<FileStatus> status = status_of(path);
  if (!status) return std::string(absent_state);
  if (S_ISREG(status->st_mode)) return hash_of_content(path, *status);
  if (S_ISLNK(status->st_mode)) return hash_of_link(path);
  if (S_ISDIR(status->st_mode) && path.ends_with('/')) return hash_of_names(path);
  return std::string(unsteady_state);  // A pipe gives something else each time.
}

std::string stamp_of(const std::string& path) { return stamp_from(status_of(path)); }

std::string settled_stamp(const std::string& path) {
  const std::optional<FileStatus> status = status_of(path);
  if (status) std::this_thread::sleep_for(std::chrono::nanoseconds(time_to_settle(*status)));
  return stamp_from(status);
}

std::string state_at_stamp(const std::string& path, std::string_view stamp,
                           std::string (*measure)(const std::string&)) {
  const std::string state = stamp == absent_state ? std::string(stamp) : measure(path);
  return stamp_of(path) == stamp ? state : std::string(unsteady_state);
}

long long time_now() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void mark_changes_since(long long time, FileStates& states) {
  for (auto& [path, state] : states) {
    const std::optional<FileStatus> status = status_of(path);
    if (status && change_time(*status) >= time) state = unsteady_state;
  }
}

std::string states_text(const FileStates& states) {
  std::string text;
  for (const auto& [path, state] : states) (((text += path) += '\0') += state) += '\0';
  return text + '\0';
}

FileStates take_states(std::string_view& text) {
  FileStates states;
  for (std::string_view path = take_field(text); !path.empty(); path = take_field(text))
    states.emplace_hint(states.end(), path, take_field(text));
  return states;
}

}  // namespace convcheck
