#pragma once

#include "judge/judge.hpp"

namespace convcheck {

// What the calls of `judgement` did to their operands. At least one changed them.
Diagnosis clobber_diagnosis(const Case& subject_case, const Judgement& judgement);

}  // namespace convcheck
