// Files of the source tree that the binary carries.
#pragma once

#include <span>
#include <string_view>

namespace convcheck {

struct Resource {
  std::string_view path;     // From the repository's root, such as "cases/founding.json".
  std::string_view content;  // A NUL follows it.
};

// Everything under oracle/, kernels/, cases/, python/ and src/*/templates/, sorted by path.
std::span<const Resource> resources();

std::string_view resource(std::string_view path);

}  // namespace convcheck
