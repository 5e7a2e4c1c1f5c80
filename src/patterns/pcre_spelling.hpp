#pragma once

#include <string>
#include <string_view>

namespace convcheck {

// An ECMAScript pattern, respelt where PCRE2 would give it another meaning. Throws InputError, with
// the cause alone, for what only PCRE2 would accept.
std::string pcre_spelling(std::string_view pattern);

}  // namespace convcheck
