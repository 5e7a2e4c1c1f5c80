// The files that a compilation depends on. Each function gives nothing if it cannot know them.
#pragma once

#include <filesystem>
#include <optional>

#include "build/toolchain.hpp"
#include "sources/file_state.hpp"
#include "sources/users_files.hpp"

namespace convcheck {

// The user's files are exact. Some of the system's have rough states, which are quicker to check.
std::optional<FileStates> watched_inputs(const std::filesystem::path& journal,
                                         const std::filesystem::path& output,
                                         const UsersFiles& users_files);

// With no watcher. It knows only code that has no folder of the user's.
std::optional<FileStates> scanned_inputs(const Code& code, const Toolchain& toolchain);

}  // namespace convcheck
