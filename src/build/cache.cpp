#include "build/cache.hpp"

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

// An entry is a checksum line, a hash line and a path line for each dependency, an empty line,
// and the artifact.
std::filesystem::path entry_path(const std::string& key) {
  std::filesystem::path folder = environment_variable("XDG_CACHE_HOME");
  if (folder.empty()) {
    const std::filesystem::path home = environment_variable("HOME");
    if (home.empty()) throw InputError("no home folder");
    folder = home / ".cache";
  }
  return folder / "convcheck" / content_hash(key);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// The key is part of it, so that an entry under another's name is refused too.
std::string checksum(const std::string& key, std::string_view content) {
  return content_hash(key) + content_hash(content);
}

}  // namespace

std::optional<std::string> cache_lookup(const std::string& key) try {
  const std::string entry = read_file(entry_path(key));
  std::string_view rest = entry;
  const std::string_view stored_checksum = take_line(rest);
  if (stored_checksum != checksum(key, rest)) return std::nullopt;
  for (std::string_view hash = take_line(rest); !hash.empty(); hash = take_line(rest)) {
    if (hash != content_hash(read_file(take_line(rest)))) return std::nullopt;
  }
  return std::string(rest);
} catch (const InputError&) {
  return std::nullopt;
}

void cache_store(const std::string& key, const std::string& artifact,
                 const std::vector<std::filesystem::path>& dependencies) try {
  std::string content;
  for (const std::filesystem::path& path : dependencies) {
    content += content_hash(read_file(path)) + '\n' + path.string() + '\n';
  }
  content += '\n' + artifact;
  replace_file(entry_path(key), checksum(key, content) + '\n' + content, Durability::best_effort);
} catch (const InputError&) {
  return;  // The next run compiles it again.
}

}  // namespace convcheck
