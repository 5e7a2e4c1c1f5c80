#pragma once

#include <string>

#include "convcheck/oracle.hpp"

namespace convcheck {

// "1.5 (f16 0x3e00)"
std::string labelled_value(const Format& format, u64 code);

// For each step, a line with its input and result; under it the two neighbours, the tie, and
// the rule that decided.
std::string explain_conversion(const Conversion& conversion, u64 code, u32 random);

}  // namespace convcheck
