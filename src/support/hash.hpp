#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace convcheck {

// XXH3, which is the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view bytes);

// Its 128-bit form, as 32 hex digits.
std::string content_hash(std::string_view bytes);

// The first 16 of those.
std::string short_hash(std::string_view bytes);

}  // namespace convcheck
