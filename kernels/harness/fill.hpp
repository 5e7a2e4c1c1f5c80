// The checker of a subject that works on arrays. `fill` writes a range of spans' inputs, the
// subject runs by itself, and `sweep` then finds the results in memory.
#pragma once

#include "harness/sweep.hpp"

namespace convcheck {

template <class Subject>
CONVCHECK_SWEEPING void fill(const Launch& launch, u32 thread, u32 threads) {
  using Runner = SpanRunner<Subject, SweepWord<Subject>>;
  for (u32 span = thread; span < launch.count; span += threads) {
    const Runner runner(launch, launch.arrays.first_span + span);
    for (u32 step = 0; step < span_length; ++step) runner.store_operands(step);
  }
}

}  // namespace convcheck
