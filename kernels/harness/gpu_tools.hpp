// Kernels that serve any subject on a GPU. The CPU needs no such thing.
#pragma once

#include "harness/target.hpp"

#ifdef CONVCHECK_FOR_GPU

namespace convcheck {

// Compares the first period with each of the others, and marks those that differ.
template <class Word>
CONVCHECK_TARGET void compare_words(const Periods& periods, u32* differs, u32 thread, u32 threads) {
  const auto* words = reinterpret_cast<const Word*>(periods.first);
  const u64 length = periods.bytes / sizeof(Word);
  for (u64 at = thread; at < length; at += threads) {
    const Word first = words[at];
    for (u64 period = 1; period < periods.count; ++period) {
      if (__ldg(words + period * length + at) != first) differs[period] = 1;
    }
  }
}

CONVCHECK_TARGET void compare_periods(const Launch& launch, u32 thread, u32 threads) {
  const Periods periods = *reinterpret_cast<const Periods*>(launch.in);
  if ((reinterpret_cast<u64>(periods.first) | periods.bytes) % sizeof(u32) == 0) {
    compare_words<u32>(periods, launch.out, thread, threads);
  } else {
    compare_words<unsigned char>(periods, launch.out, thread, threads);
  }
}

}  // namespace convcheck

CONVCHECK_ENTRY(convcheck_compare_periods, convcheck::compare_periods)

// A multiprocessor's shared memory keeps what the last kernel left there, which may be just the
// table that the next one forgets to fill.
extern "C" __global__ void convcheck_poison_shared_memory(unsigned poison, unsigned words) {
  extern __shared__ unsigned convcheck_shared_words[];
  for (unsigned at = threadIdx.x; at < words; at += blockDim.x)
    static_cast<volatile unsigned*>(convcheck_shared_words)[at] = poison;
}

#endif
