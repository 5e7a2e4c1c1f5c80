#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// What is amiss with `emits` and `forbids`, given the PTX of a module that holds the subject's
// probe.
std::vector<std::string> pattern_faults(const Subject& subject, std::string_view probe_ptx);

}  // namespace convcheck
