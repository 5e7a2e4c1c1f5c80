// The entry points of a block case. They only filter: the CPU judges whatever they flag.
// A `Blocks` has rule(), `in_arrays`, and the `Subject` of a body.
#pragma once

#include "harness/apply.hpp"
#include "harness/block_inputs.hpp"
#include "harness/tally.hpp"

namespace convcheck::blocks {

CONVCHECK_TARGET unsigned char& stored_scale(const BlockRule& rule, const BlockRange& range,
                                             u32 at) {
  const u32 across = range.row_blocks;
  return range.scales[scale_place(rule.layout, across, at / across, at % across)];
}

// Writes the blocks into a subject's arrays.
template <class Blocks>
CONVCHECK_TARGET void fill(const Launch& launch, u32 thread, u32 threads) {
  const BlockRule& rule = Blocks::rule();
  constexpr int words = source(Blocks::rule()).words;
  const auto& range = *reinterpret_cast<const BlockRange*>(launch.in);
  for (u32 at = thread; at < range.end - range.first; at += threads) {
    u32 in[operands_size(Blocks::rule())];
    sweep_block(rule, range, range.first + at, in);
    for (int i = 0; i < words; ++i) range.src[u64{at} * words + i] = in[i];
    if constexpr (!Blocks::rule().quantises) {
      stored_scale(rule, range, at) = static_cast<unsigned char>(in[words]);
    }
  }
}

// Gives a block's `dst`, and its operands as the subject left them. Returns damage to guards.
template <class Blocks>
CONVCHECK_TARGET u32 take_result(const Launch& launch, u32 index, const u32* in, u32* out,
                                 u32* after) {
  if constexpr (Blocks::in_arrays) {
    constexpr int from = source(Blocks::rule()).words;
    constexpr int to = result(Blocks::rule()).words;
    const auto& range = *reinterpret_cast<const BlockRange*>(launch.in);
    const u32 at = index - range.first;
    for (int i = 0; i < operands_size(Blocks::rule()); ++i) {
      after[i] = i < from ? range.src[u64{at} * from + i] : in[i];
    }
    for (int i = 0; i < to; ++i) out[i] = range.dst[u64{at} * to + i];
    (Blocks::rule().quantises ? out[to] : after[from]) = stored_scale(Blocks::rule(), range, at);
    return 0;
  } else {
    Frame<typename Blocks::Subject> frame;
    typename Frame<typename Blocks::Subject>::Result dst;
    const u32 poison = (index >> 8 & 1) == 0 ? launch.poison : ~launch.poison;
    frame.set_guards(dst, poison);
    frame.call(in, poison, dst, out, after);
    return frame.damage(dst, poison);
  }
}

template <class Blocks>
CONVCHECK_TARGET void sweep(const Launch& launch, u32 thread, u32 threads) {
  constexpr int operands = operands_size(Blocks::rule());
  const auto& range = *reinterpret_cast<const BlockRange*>(launch.in);
  Tally own;
  for (u32 index = range.first + thread; index < range.end; index += threads) {
    u32 in[operands];
    u32 after[operands];
    u32 out[dst_size(Blocks::rule())];
    sweep_block(Blocks::rule(), range, index, in);
    if (take_result<Blocks>(launch, index, in, out, after) != 0) note(own.overruns, index);
    u32 flipped = 0;
    CONVCHECK_UNROLL
    for (int i = 0; i < operands; ++i) flipped |= after[i] ^ in[i] ^ launch.checker_zero;
    if (flipped != 0) note(own.clobbers, index);
    const Verdict verdict = judge_block(Blocks::rule(), in, out);
    if (verdict.is_wrong()) note(own.mismatches, index);
    own.digest += verdict.digest;
    own.wrong_results += verdict.wrong_results;
    ++own.calls;
  }
  publish(*reinterpret_cast<Tally*>(launch.out), own);
}

template <class Blocks>
CONVCHECK_TARGET void audit(const Launch& launch, u32 thread, u32 threads) {
  constexpr int operands = operands_size(Blocks::rule());
  for (u32 call = thread; call < launch.count; call += threads) {
    const u32* in = launch.in + u64{call} * (operands + dst_size(Blocks::rule()));
    const Verdict verdict = judge_block(Blocks::rule(), in, in + operands);
    launch.out[call * verdict_words] = verdict.wrong_lanes;
    launch.out[call * verdict_words + 1] = u32{verdict.wrong_scale};
  }
}

}  // namespace convcheck::blocks
