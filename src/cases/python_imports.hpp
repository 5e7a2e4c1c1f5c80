#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

// The relative paths at which the modules that this source imports may lie. It errs toward too
// many: any name in an import statement may be a module or a package.
std::vector<std::string> imported_paths(std::string_view source);

}  // namespace convcheck
