// The code that convcheck supplies for a `ptx` subject, or for a case with none.
#pragma once

#include <string>

#include "cases/case.hpp"

namespace convcheck {

// Of that code on each of the case's devices. Empty for any other subject.
std::string routine_digest(const Case& subject_case);

// A ledger from convcheck 0.1.0 has no such digests. This says whether the files that the routines
// are made from are still those of that release.
bool routines_are_as_first_released();

}  // namespace convcheck
