// The patterns of `emits` and `forbids`.
#pragma once

#include <string_view>

#include "cases/case.hpp"

namespace convcheck {

// Throws InputError, with the cause alone, unless it is an ECMAScript regular expression.
void check_pattern(const CodePattern& pattern);

// How many lines of `ptx` hold a match. Comments do not count.
int matching_lines(const CodePattern& pattern, std::string_view ptx);

}  // namespace convcheck
