#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace convcheck {

// XXH3, which is the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view bytes);

// Its 128-bit form, as 32 hex digits.
std::string content_hash(std::string_view bytes);

// The same of a file of any size; nothing if it cannot be read.
std::optional<std::string> file_hash(const std::string& path);

// The first 16 digits of a content hash.
std::string short_hash(std::string_view bytes);

}  // namespace convcheck
