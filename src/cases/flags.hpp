#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

// The values of an option, written as "-Ix", "-I x", "--include-path=x" or "-I=x,y".
std::vector<std::string> option_values(const std::vector<std::string>& flags,
                                       std::initializer_list<std::string_view> spellings);

}  // namespace convcheck
