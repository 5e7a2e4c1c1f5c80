// Compiled code, kept for each user. A cache that is damaged, full or read-only only costs time.
#pragma once

#include <optional>
#include <string>

#include "sources/file_state.hpp"

namespace convcheck {

struct CacheEntry {
  std::string artifact;
  FileStates inputs;  // As they were when it was made.
};

// Nothing, unless the entry is whole and each of its inputs is in the same state.
std::optional<CacheEntry> cache_lookup(const std::string& key);

// One with an unsteady input is not kept.
void cache_store(const std::string& key, const CacheEntry& entry);

// The size and time of a file or a folder. It may stand for the state of one of the system's.
std::string rough_state(const std::string& path);

}  // namespace convcheck
