#include "build/inputs.hpp"

#include <algorithm>
#include <vector>

#include "build/cache.hpp"
#include "build/compiler_options.hpp"
#include "sources/journal.hpp"
#include "sources/scan.hpp"

namespace convcheck {
namespace {

// A file of the system's that is larger than this is a program or a library.
constexpr size_t largest_hashed_system_file = 1 << 19;
// With fewer, the folder may be one such as /etc, whose time differs in each container.
constexpr size_t least_misses_in_a_folder = 8;

std::string nearest_folder(std::string path, std::map<std::string, bool>& exists) {
  for (;;) {
    path.resize(path.rfind('/'));
    const auto [known, is_new] = exists.try_emplace(path, true);
    if (is_new && !path.empty()) known->second = stamp_of(path) != absent_state;
    if (known->second) return path + '/';
  }
}

// A compiler looks for a thousand headers where they are not. A new file alters its folder's time,
// so that one state can stand for many.
void add_misses(const std::vector<std::string>& misses, const UsersFiles& users_files,
                FileStates& inputs) {
  std::map<std::string, bool> exists;
  std::map<std::string, std::vector<std::string>> by_folder;
  for (const std::string& path : misses) by_folder[nearest_folder(path, exists)].push_back(path);
  for (const auto& [folder, paths] : by_folder) {
    const bool is_one_state = paths.size() >= least_misses_in_a_folder && !users_files.has(folder);
    if (is_one_state) inputs[folder] = rough_state(folder);
    for (const std::string& path : paths) {
      const std::string state = state_at_stamp(path, absent_state);
      if (!is_one_state || state != absent_state) inputs[path] = state;
    }
  }
}

}  // namespace

std::optional<FileStates> watched_inputs(const std::filesystem::path& journal,
                                         const std::filesystem::path& output,
                                         const UsersFiles& users_files) {
  std::optional<Notes> notes = read_journal(journal);
  // A compiler that hands its work to a server or a container shows nothing of what is read there.
  if (!notes || (std::filesystem::exists(output) &&
                 !notes->made.contains(output.lexically_normal().native())))
    return std::nullopt;
  // A script around the compiler may write a header. What is gone again was only an intermediate.
  for (const auto& [path, stamp] : notes->stamps_once_made) {
    if (stamp_of(path) != absent_state) add_state(notes->stamps, path, stamp);
  }
  FileStates inputs;
  std::vector<std::string> system_misses;
  for (const auto& [path, stamp] : notes->stamps) {
    std::error_code no_size;
    if (users_files.has(path, stamp)) {
      inputs[path] = state_at_stamp(path, stamp);
    } else if (stamp == absent_state) {
      system_misses.push_back(path);
    } else {
      const bool is_large = std::filesystem::file_size(path, no_size) > largest_hashed_system_file;
      inputs[path] = state_at_stamp(path, stamp, is_large && !no_size ? rough_state : state_of);
    }
  }
  add_misses(system_misses, users_files, inputs);
  return inputs;
}

// The embedded files are in every key, so only the toolkit's headers remain to be found.
std::optional<FileStates> scanned_inputs(const Code& code, const Toolchain& toolchain) {
  if (!std::ranges::all_of(code.include_dirs, is_embedded)) return std::nullopt;
  Scan scan = Scanner().scan(code, toolchain.cuda_include);
  if (!scan.doubt.empty()) return std::nullopt;
  std::erase_if(scan.files, [](const auto& file) { return is_embedded(file.first); });
  return std::move(scan.files);
}

}  // namespace convcheck
