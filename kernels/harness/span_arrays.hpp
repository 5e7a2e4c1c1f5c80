// How the calls of a range of spans lie in an array.
#pragma once

#include "harness/spans.hpp"
#include "harness/target.hpp"

namespace convcheck {

// A GPU's threads take a span each, so there the spans are interleaved and loads coalesce.
// `span` counts from the first of the range.
CONVCHECK_INLINE constexpr u64 call_place(bool on_gpu, u32 spans, u32 span, u32 step) {
  return on_gpu ? u64{step} * spans + span : u64{span} * span_length + step;
}

#ifdef CONVCHECK_FOR_GPU
inline constexpr bool module_is_for_gpu = true;
#else
inline constexpr bool module_is_for_gpu = false;
#endif

}  // namespace convcheck
