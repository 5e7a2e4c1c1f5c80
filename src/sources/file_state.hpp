// What is at a path, in a form that tells whether it has changed.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace convcheck {

// The state of each file that a program read or looked for, by absolute path. A state is a hash of
// the content, or one of the two below.
using FileStates = std::map<std::string, std::string>;

inline constexpr std::string_view absent_state = "-";
inline constexpr std::string_view unsteady_state = "?";  // It changed after it was read.

// A path with two states is unsteady.
void add_state(FileStates& states, const std::string& path, std::string_view state);

// A link to a folder counts by where it leads. A path that ends in a slash stands for the names in
// that folder.
std::string state_of(const std::string& path);

// Cheaper than a state. An absent file's stamp is its state.
std::string stamp_of(const std::string& path);

// Any later change to the file alters this stamp, even one that is undone. File times move in
// ticks, so it waits for the tick of the last change to pass.
std::string settled_stamp(const std::string& path);

// The state that the file had when it had this stamp; unsteady if it has another now.
std::string state_at_stamp(const std::string& path, std::string_view stamp,
                           std::string (*measure)(const std::string&) = state_of);

// For files that were not stamped as they were read: those changed since `time` become unsteady.
long long time_now();
void mark_changes_since(long long time, FileStates& states);

// For the cache and for messages between processes. Taking stops after the text of the states.
std::string states_text(const FileStates& states);
FileStates take_states(std::string_view& text);

}  // namespace convcheck
