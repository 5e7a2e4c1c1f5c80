// The notes that Python processes keep of the user's files; see python/convcheck_adapter/files.py.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace convcheck {

// The hash of each file that was read, or an empty one if the file has changed since.
// What the processes had made themselves is left out.
std::map<std::filesystem::path, std::string> files_in_journals(
    const std::vector<std::filesystem::path>& journals);

}  // namespace convcheck
