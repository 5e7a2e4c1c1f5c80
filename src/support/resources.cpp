#include "support/resources.hpp"

#include <stdexcept>
#include <string>

namespace convcheck {

std::string_view resource(std::string_view path) {
  for (const Resource& file : resources()) {
    if (file.path == path) return file.content;
  }
  throw std::logic_error("no embedded file " + std::string(path));
}

}  // namespace convcheck
