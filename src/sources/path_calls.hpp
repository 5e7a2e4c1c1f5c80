// The system calls that take a path. This is all that knows the processor's calling convention.
#pragma once

#include <sys/types.h>

#include <exception>
#include <string>
#include <vector>

namespace convcheck {

// From now on, this process and its descendants stop for their tracer before each such call. With
// no tracer, the calls would fail.
bool stop_at_path_calls();

// The seccomp program that does that, as the kernel takes it.
std::string path_call_filter();

enum class PathUse {
  read,
  look,         // To see whether it is there.
  follow_link,  // Only where it leads, if it is a link.
  update,       // To read and write it. It is made if it is not there.
  append,       // Likewise, but only to write.
  replace,
  make_folder,
};

struct UsedPath {
  PathUse use;
  std::string path;  // Absolute.
};

// As is one of a 32-bit program, or of one that forbids reading its memory.
class HiddenCall : public std::exception {};

// Of the call at which a traced thread has stopped. Throws HiddenCall if that cannot be made out.
std::vector<UsedPath> paths_of_call(pid_t thread);

}  // namespace convcheck
