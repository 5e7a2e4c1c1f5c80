// The checks of an array subject that the CPU judges.
#pragma once

#include "arrays/workbench.hpp"
#include "judge/judge.hpp"

namespace convcheck {

// Adds the verdict on the first `count` of `calls`, which lay in arrays of this shape from call
// `at` on. Findings say where.
void judge_in_place(const Case& subject_case, const Shape& shape, u64 at, const Calls& calls,
                    size_t count, const Aftereffects& effects, Judgement& judgement);

// Runs any calls in plain arrays.
Judgement check_in_arrays(const Case& subject_case, const Workbench& bench, const Calls& calls);
std::vector<u32> results_in_arrays(const Case& subject_case, const Workbench& bench,
                                   const Calls& calls);

// Runs the calls that are right in plain arrays at other lengths, offsets and strides.
Judgement check_shapes(const Case& subject_case, const Workbench& bench, const Calls& calls);

// Each call's `dst` at the end of the shortest array that the subject takes.
std::vector<u32> results_in_tails(const Case& subject_case, const Workbench& bench,
                                  const Calls& calls);

}  // namespace convcheck
