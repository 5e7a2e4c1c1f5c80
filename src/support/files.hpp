#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace convcheck {

// All throw InputError, naming the path and the system's reason.
std::string read_file(const std::filesystem::path& path);

// For a path that the user names. It refuses a device, and stops reading a pipe at the limit.
std::string read_file_up_to(const std::filesystem::path& path, std::size_t most_bytes);

// The file that a path names, whether or not it exists yet.
std::filesystem::path behind_links(std::filesystem::path path);

// Whether writing there loses nothing: a device, a pipe, or an open descriptor such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

enum class Durability { flushed_to_disk, best_effort };

// Readers see the old content or the new, never a part. Creates missing folders, and keeps links.
void replace_file(const std::filesystem::path& path, std::string_view content,
                  Durability durability = Durability::flushed_to_disk);

}  // namespace convcheck
