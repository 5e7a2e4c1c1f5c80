#include "support/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <fstream>
#include <memory>

namespace convcheck {
namespace {

std::string hex_digits(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::uint64_t stable_hash(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string content_hash(std::string_view bytes) {
  return hex_digits(XXH3_128bits(bytes.data(), bytes.size()));
}

std::optional<std::string> file_hash(const std::string& path) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  if (XXH3_128bits_reset(state.get()) != XXH_OK) throw std::bad_alloc();
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block;
  while (file.read(block.data(), block.size()).gcount() > 0)
    XXH3_128bits_update(state.get(), block.data(), static_cast<size_t>(file.gcount()));
  if (!file.eof() || file.bad()) return std::nullopt;
  return hex_digits(XXH3_128bits_digest(state.get()));
}

std::string short_hash(std::string_view bytes) { return content_hash(bytes).substr(0, 16); }

}  // namespace convcheck
