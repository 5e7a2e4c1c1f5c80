// The subject with as little around it as can be, for `emits` and `forbids` to read.
// Every instruction that the harness adds names convcheck_probe, and is dropped by that.
#pragma once

#include "harness/frame.hpp"

namespace convcheck {

__device__ u32 convcheck_probe_words[4 * max_lanes * 4];

template <class Subject>
CONVCHECK_TARGET void probe(const Launch& /*launch*/, u32 /*thread*/, u32 /*threads*/) {
  Frame<Subject>::call_in_view(convcheck_probe_words,
                               convcheck_probe_words + Frame<Subject>::operands);
}

}  // namespace convcheck
