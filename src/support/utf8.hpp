#pragma once

#include <string>
#include <string_view>

namespace convcheck {

// Bytes that are not UTF-8 become U+FFFD.
std::string as_utf8(std::string_view text);

bool is_utf8(std::string_view text);

}  // namespace convcheck
