// Arrays too long for the CPU to judge whole. Their inputs repeat, so the device can compare each
// period with the first, and the CPU judges only the first, the last and those that differ.
#pragma once

#include "arrays/harness.hpp"

namespace convcheck {

enum class LongArray {
  asked,    // By "large". Every period that differs is judged.
  unasked,  // If very many differ, as under a generator of the subject's own, some are judged.
};

// Stops at the first period that has a fault. The calls have equal run-time operands.
void check_periodic(const ArrayHarness& harness, const Shape& shape, const Calls& calls,
                    LongArray kind, Judgement& judgement);

}  // namespace convcheck
