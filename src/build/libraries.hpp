// The libraries that a subject names in `link`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// For the host compiler. A library that is found here goes by its absolute path.
std::vector<std::string> link_arguments(const Code& code);

// Calls `load`, which loads a module of this code into this process, and sees that the shared
// libraries that run are those that were linked. Throws BuildError.
void load_with_libraries(const Code& code, const std::function<void()>& load);

}  // namespace convcheck
