#include "ledger/shard.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "support/error.hpp"
#include "support/hash.hpp"

namespace convcheck {
namespace {

constexpr int most_shards = 100'000;

}  // namespace

bool in_shard(std::string_view case_id, Shard shard) {
  return static_cast<int>(stable_hash(case_id) % static_cast<unsigned>(shard.count)) ==
         shard.index - 1;
}

std::optional<Shard> find_shard(std::string_view text) {
  Shard shard{0, 0};
  const char* slash = std::from_chars(text.begin(), text.end(), shard.index).ptr;
  if (slash == text.end() || *slash != '/') return std::nullopt;
  const char* end = std::from_chars(slash + 1, text.end(), shard.count).ptr;
  const bool in_range =
      shard.index >= 1 && shard.index <= shard.count && shard.count <= most_shards;
  return end == text.end() && in_range ? std::optional(shard) : std::nullopt;
}

Shard parse_shard(std::string_view text) {
  if (const std::optional<Shard> shard = find_shard(text)) return *shard;
  throw InputError(fmt::format(
      "error: bad shard {:?}\n  help: write K/N with 1 <= K <= N <= {}, such as --shard 1/4", text,
      most_shards));
}

std::string shard_text(Shard shard) { return fmt::format("{}/{}", shard.index, shard.count); }

bool matches_glob(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches_filters(const std::vector<std::string>& globs, const std::string& text) {
  const auto matches = [&](const std::string& glob) { return matches_glob(glob, text); };
  return globs.empty() || std::ranges::any_of(globs, matches);
}

bool is_selected(const std::string& case_id, const Request& asked, Shard shard) {
  return in_shard(case_id, shard) && matches_filters(asked.filters, case_id);
}

}  // namespace convcheck
