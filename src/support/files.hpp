#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace convcheck {

// Both throw InputError, naming the path and the system's reason.
std::string read_file(const std::filesystem::path& path);

enum class Durability { flushed_to_disk, best_effort };

// Readers see the old content or the new, never a part. Creates missing folders.
void replace_file(const std::filesystem::path& path, std::string_view content,
                  Durability durability = Durability::flushed_to_disk);

}  // namespace convcheck
