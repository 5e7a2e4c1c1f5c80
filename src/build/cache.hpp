// Compiled code, kept for each user. A cache that is damaged, full or read-only only costs time.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace convcheck {

// Nothing, unless the entry is whole and each of its dependencies still has the same content.
std::optional<std::string> cache_lookup(const std::string& key);

void cache_store(const std::string& key, const std::string& artifact,
                 const std::vector<std::filesystem::path>& dependencies = {});

}  // namespace convcheck
