// Learns what a compiler, a linker or a subject reads by tracing its system calls. Their own lists
// leave out option files, plugins, and every file that they looked for and did not find.
#pragma once

#include <filesystem>

namespace convcheck {

enum class Noting {
  at_once,     // Each note is in the journal before its call goes on.
  on_request,  // Likewise, but only once the process has installed path_call_filter() by itself.
  at_end,      // Faster: the notes are added as the process ends.
};

// From now on, the paths that this process and its descendants use are noted in `journal`, but for
// those that they only read in `scratch`.
//
// The caller goes on in a child process, so it must have no other thread that it needs. Its parent
// stays as the watcher, and ends as it ends. Where the system forbids tracing, this discards the
// journal and returns in the same process.
void watch_this_process(const std::filesystem::path& journal, const std::filesystem::path& scratch,
                        Noting noting = Noting::at_once);

}  // namespace convcheck
