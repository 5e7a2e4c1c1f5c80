#include "arrays/file_journal.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <set>
#include <sstream>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace convcheck {
namespace {

// As `settled_stamp` in files.py writes it.
std::string stamp_of(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}:{}:{}", status.st_ino, status.st_size,
                     status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec);
}

std::string hash_if_unchanged(const std::filesystem::path& path,
                              const std::set<std::string>& stamps) try {
  const auto is_unchanged = [&] { return stamps == std::set{stamp_of(path)}; };
  if (!is_unchanged()) return {};
  const std::string content = read_file(path);
  return is_unchanged() ? content_hash(content) : "";
} catch (const InputError&) {
  return {};
}

bool lies_in(const std::set<std::filesystem::path>& places, std::filesystem::path path) {
  while (path.has_relative_path() && !places.contains(path)) path = path.parent_path();
  return path.has_relative_path();
}

}  // namespace

std::map<std::filesystem::path, std::string> files_in_journals(
    const std::vector<std::filesystem::path>& journals) {
  std::set<std::filesystem::path> made;
  std::map<std::filesystem::path, std::set<std::string>> stamps;
  for (const std::filesystem::path& journal : journals) {
    std::istringstream notes(read_file(journal));
    for (std::string kind, stamp, path;
         std::getline(notes >> kind >> stamp >> std::ws, path, '\0');) {
      if (kind == "made") {
        made.insert(path);
      } else if (!lies_in(made, path)) {
        stamps[path].insert(stamp);
      }
    }
  }
  std::map<std::filesystem::path, std::string> hashes;
  for (const auto& [path, seen] : stamps) hashes[path] = hash_if_unchanged(path, seen);
  return hashes;
}

}  // namespace convcheck
