// All that differs between a module for the GPU and one for the host.
#pragma once

#include "harness/launch.hpp"

// A CUDA header that comes later defines these again, to the same effect.
#ifndef __CUDACC__
#define __host__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#endif

namespace convcheck {

#ifdef CONVCHECK_FOR_GPU

inline constexpr bool on_host = false;

#define CONVCHECK_TARGET __device__ __forceinline__
#define CONVCHECK_SWEEPING CONVCHECK_TARGET
#define CONVCHECK_OUT_OF_LINE __device__ __noinline__
#define CONVCHECK_CONSTANT static __device__ constexpr
#define CONVCHECK_UNROLL_WHOLLY _Pragma("unroll")
#define CONVCHECK_ROLLED _Pragma("unroll 1")
#define CONVCHECK_UNROLL_HOT _Pragma("unroll hot_unroll")

// Blocks are numbered backwards: the slow NaN spans come last, and should not finish last.
#define CONVCHECK_ENTRY(name, function)                                       \
  extern "C" __global__ void name(convcheck::Launch launch) {                 \
    function(launch, (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x, \
             gridDim.x * blockDim.x);                                         \
  }

// The compiler must forget the value, and may not drop or hoist what uses it.
CONVCHECK_TARGET u32 opaque(u32 word) {
  asm volatile("" : "+r"(word));
  return word;
}

// Naming the address would force registers into memory.
CONVCHECK_TARGET void barrier(const void*) { asm volatile("" ::: "memory"); }

CONVCHECK_TARGET void add_to(u64& sum, u64 term) { atomicAdd(&sum, term); }
CONVCHECK_TARGET void raise_to(u64& most, u64 value) { atomicMax(&most, value); }

// Every thread of the warp must call it.
CONVCHECK_TARGET void add_together(u64& sum, u64 term) {
  for (int distance = 16; distance != 0; distance /= 2) {
    term += __shfl_down_sync(~0U, term, distance);
  }
  if (threadIdx.x % 32 == 0) add_to(sum, term);
}

#else

// Here a barrier costs a trip through memory, so a fast loop has one at each end and none inside.
inline constexpr bool on_host = true;

#define CONVCHECK_TARGET inline __attribute__((always_inline))
// Unlike a flag, this leaves the subject's macros alone, and it brings no fused arithmetic.
#ifdef CONVCHECK_HAS_AVX2
#define CONVCHECK_SWEEPING inline __attribute__((target("avx2")))
#else
#define CONVCHECK_SWEEPING CONVCHECK_TARGET
#endif
#define CONVCHECK_OUT_OF_LINE __attribute__((noinline))
#define CONVCHECK_CONSTANT static constexpr
#define CONVCHECK_UNROLL_WHOLLY _Pragma("GCC unroll 1024")
#define CONVCHECK_UNROLL_HOT
#define CONVCHECK_ROLLED

#define CONVCHECK_ENTRY(name, function)                                          \
  extern "C" __attribute__((visibility("default"))) void name(                   \
      convcheck::Launch launch, convcheck::u32 thread, convcheck::u32 threads) { \
    function(launch, thread, threads);                                           \
  }

// On the host the barrier alone hides the operands.
CONVCHECK_TARGET u32 opaque(u32 word) { return word; }

CONVCHECK_TARGET void barrier(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

CONVCHECK_TARGET void add_to(u64& sum, u64 term) {
  __atomic_fetch_add(&sum, term, __ATOMIC_RELAXED);
}

CONVCHECK_TARGET void raise_to(u64& most, u64 value) {
  u64 seen = 0;
  while (seen < value && !__atomic_compare_exchange_n(&most, &seen, value, false, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}

CONVCHECK_TARGET void add_together(u64& sum, u64 term) { add_to(sum, term); }

#endif

}  // namespace convcheck
