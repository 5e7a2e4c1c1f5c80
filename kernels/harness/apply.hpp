// Entry points that only convert. The CPU judges what they leave in memory.
#pragma once

#include "harness/frame.hpp"

namespace convcheck {

template <class Subject>
CONVCHECK_TARGET void apply(const Launch& launch, u32 thread, u32 threads) {
  using Call = Frame<Subject>;
  constexpr int record_size = record_words(Subject::contract());
  auto& dst = reinterpret_cast<typename Call::Result*>(launch.room)[thread];
  Call frame;
  for (u32 run = thread; run < launch.count * runs_per_call; run += threads) {
    const u32 call = run / runs_per_call;
    const u32 poison = run % runs_per_call == 0 ? launch.poison : ~launch.poison;
    u32* record = launch.out + u64{run} * record_size;
    frame.set_guards(dst, poison);
    frame.call(launch.in + u64{call} * Call::operands, poison, dst, record,
               record + Call::dst_words);
    record[record_size - 1] = frame.damage(dst, poison);
  }
}

// Converts operands that are known at compile time, and leaves each call's `dst`.
template <class Subject>
CONVCHECK_TARGET void constants(const Launch& launch, u32 thread, u32 /*threads*/) {
  using Call = Frame<Subject>;
  if (thread >= launch.count) return;
  // Real kernels mix constants with each thread's own data, and ptxas has miscompiled only that
  // mixture. This result is then overwritten.
  Call::call_in_view(Subject::constants() + thread * Call::operands,
                     launch.out + thread * Call::dst_words);
  CONVCHECK_UNROLL_WHOLLY
  for (int call = 0; call < Subject::constant_calls; ++call) {
    Call::call_in_view(Subject::constants() + call * Call::operands,
                       launch.out + call * Call::dst_words);
  }
}

}  // namespace convcheck
