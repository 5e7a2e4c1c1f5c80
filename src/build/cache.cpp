#include "build/cache.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

constexpr char rough_mark = '~';
constexpr size_t checksum_size = 64;

// An entry is a checksum, the states of its inputs, and the artifact.
std::filesystem::path entry_path(const std::string& key) {
  std::filesystem::path folder = environment_variable("XDG_CACHE_HOME");
  if (folder.empty()) {
    const std::filesystem::path home = environment_variable("HOME");
    if (home.empty()) throw InputError("no home folder");
    folder = home / ".cache";
  }
  return folder / "convcheck" / content_hash(key);
}

// The key is part of it, so that an entry under another's name is refused too.
std::string checksum(const std::string& key, std::string_view content) {
  return content_hash(key) + content_hash(content);
}

}  // namespace

std::optional<CacheEntry> cache_lookup(const std::string& key) try {
  const std::string text = read_file(entry_path(key));
  std::string_view rest = std::string_view(text).substr(std::min(checksum_size, text.size()));
  if (!text.starts_with(checksum(key, rest))) return std::nullopt;
  FileStates inputs = take_states(rest);
  for (const auto& [path, state] : inputs) {
    if (state != (state.starts_with(rough_mark) ? rough_state(path) : state_of(path)))
      return std::nullopt;
  }
  return CacheEntry{std::string(rest), std::move(inputs)};
} catch (const InputError&) {
  return std::nullopt;
}

void cache_store(const std::string& key, const CacheEntry& entry) try {
  const auto is_unsteady = [](const auto& input) { return input.second == unsteady_state; };
  if (std::ranges::any_of(entry.inputs, is_unsteady)) return;
  const std::string content = states_text(entry.inputs) + entry.artifact;
  replace_file(entry_path(key), checksum(key, content) + content, Durability::best_effort);
} catch (const InputError&) {
  return;  // The next run compiles it again.
}

std::string rough_state(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::string(absent_state);
  return fmt::format("{}{}:{}.{}", rough_mark, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

}  // namespace convcheck
