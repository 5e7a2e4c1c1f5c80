// The patterns of `emits` and `forbids`.
#pragma once

#include <optional>
#include <string_view>

#include "cases/case.hpp"

namespace convcheck {

// Throws InputError, with the cause alone, unless it is an ECMAScript regular expression.
void check_pattern(const CodePattern& pattern);

// How many lines of `ptx` hold a match. Comments do not count. Nothing if the search takes too many
// steps, which is the same on every machine.
std::optional<int> matching_lines(const CodePattern& pattern, std::string_view ptx);

}  // namespace convcheck
