// One block as a call's words, and the verdict on its result. The CPU and the sweep share it.
// The block's side holds the elements and then a word whose low byte is the scale. The tensor
// scale follows `src`.
#pragma once

#include "convcheck/block.hpp"
#include "harness/launch.hpp"

// Unrolling a checker 32 times would cost far more to compile than it saves.
#ifdef __CUDA_ARCH__
#define CONVCHECK_ROLLED _Pragma("unroll 1")
#else
#define CONVCHECK_ROLLED
#endif

namespace convcheck::blocks {

// The layout of a call's source or of its result, without the word that holds the scale.
struct Side {
  Format format;
  int step = 0;  // Bits from one lane to the next.
  int words = 0;
};

CONVCHECK_INLINE constexpr int element_words(const BlockRule& rule) {
  return rule.element_bits * rule.format.size / 32;
}

CONVCHECK_INLINE constexpr Side side(const BlockRule& rule, bool of_elements) {
  const int step = of_elements ? rule.element_bits : width(rule.plain);
  return {of_elements ? rule.format.element : rule.plain, step, step * rule.format.size / 32};
}

CONVCHECK_INLINE constexpr Side source(const BlockRule& rule) {
  return side(rule, !rule.quantises);
}
CONVCHECK_INLINE constexpr Side result(const BlockRule& rule) { return side(rule, rule.quantises); }

CONVCHECK_INLINE constexpr int src_size(const BlockRule& rule) {
  return source(rule).words + int{!rule.quantises};
}
CONVCHECK_INLINE constexpr int dst_size(const BlockRule& rule) {
  return result(rule).words + int{rule.quantises};
}
CONVCHECK_INLINE constexpr int operands_size(const BlockRule& rule) {
  return src_size(rule) + int{has_tensor_scale(rule.format)};
}

CONVCHECK_INLINE constexpr u32 lane_of(const Side& side, const u32* words, int lane) {
  if (32 % side.step != 0) {
    return static_cast<u32>(read_field(words, lane * side.step, width(side.format)));
  }
  const auto at = static_cast<u32>(lane * side.step);
  return words[at / 32] >> at % 32 & static_cast<u32>(code_mask(side.format));
}

// The lane's bits must be zero.
CONVCHECK_INLINE constexpr void put_lane(const Side& side, u32* words, int lane, u32 code) {
  if (32 % side.step != 0) return write_field(words, lane * side.step, width(side.format), code);
  const auto at = static_cast<u32>(lane * side.step);
  words[at / 32] |= code << at % 32;
}

CONVCHECK_INLINE constexpr u32 tensor_scale_of(const BlockRule& rule, const u32* operands) {
  return has_tensor_scale(rule.format) ? operands[src_size(rule)] : f32_one;
}

// The block's scale: an input of a dequantiser, and an output of a quantiser.
CONVCHECK_INLINE constexpr u32 scale_of(const BlockRule& rule, const u32* operands,
                                        const u32* dst) {
  return (rule.quantises ? dst : operands)[element_words(rule)] & 0xff;
}

CONVCHECK_BLOCK_INLINE constexpr u32 amax_of(const BlockRule& rule, const u32* operands) {
  const Side values = source(rule);
  u32 amax = 0;
  CONVCHECK_ROLLED
  for (int lane = 0; lane < rule.format.size; ++lane) {
    amax = raise_amax(rule, amax, lane_of(values, operands, lane));
  }
  return amax;
}

CONVCHECK_INLINE constexpr bool allows(const Allowed& allowed, const Format& format, u32 got,
                                       bool free_zero_sign = false) {
  if (got >= allowed.low && got <= allowed.high) return true;
  if (is_nan(format, allowed.code)) return is_nan(format, got);
  return free_zero_sign && !is_integer(format) &&
         ((got | allowed.low) & magnitude_mask(format)) == 0;
}

struct Verdict {
  u32 wrong_lanes = 0;  // A bit for each. They are judged under the subject's own scale.
  bool wrong_scale = false;
  bool judged = false;  // Whether anything was demanded.
  u64 digest = 0;
  u64 wrong_results = 0;

  CONVCHECK_INLINE constexpr bool is_wrong() const { return wrong_scale || wrong_lanes != 0; }

  // Returns whether `got` is wrong.
  CONVCHECK_INLINE constexpr bool weigh(const Allowed& allowed, const Format& format, u32 in,
                                        int lane, u32 got, bool free_zero_sign) {
    judged = judged || allowed.high != ~0U;
    if (got == allowed.low && got == allowed.high && !is_nan(format, got)) return false;
    const u64 term = digest_term(in, lane, got);
    digest += term;
    if (allows(allowed, format, got, free_zero_sign)) return false;
    wrong_results += term;
    return true;
  }
};

CONVCHECK_BLOCK_INLINE constexpr Verdict judge_block(const BlockRule& rule, const u32* operands,
                                                     const u32* dst) {
  const Side from = source(rule);
  const Side to = result(rule);
  const u32 tensor = tensor_scale_of(rule, operands);
  const u32 scale = scale_of(rule, operands, dst);
  Verdict verdict;
  if (rule.quantises) {
    const u32 amax = amax_of(rule, operands);
    verdict.wrong_scale = verdict.weigh(block_scale(rule, amax, tensor), rule.format.scale, amax,
                                        rule.format.size, scale, false);
    if (amax > f32_infinity && rule.nan == BlockNan::ignore) return verdict;
  }
  const BlockFactor shared = block_factor(rule, scale, tensor);
  CONVCHECK_ROLLED
  for (int lane = 0; lane < rule.format.size; ++lane) {
    const u32 in = lane_of(from, operands, lane);
    const bool is_wrong = verdict.weigh(block_result(rule, shared, in), to.format, in, lane,
                                        lane_of(to, dst, lane), rule.free_zero_sign);
    verdict.wrong_lanes |= u32{is_wrong} << lane;
  }
  return verdict;
}

// `audit` takes a call's operands and a `dst`, and gives the sweep's verdict in this many words.
inline constexpr int verdict_words = 2;

inline constexpr u32 tile_rows = 128;
inline constexpr u32 tile_columns = 4;

// Where a block's scale lies, in bytes. In a tile, the first 16 bytes hold rows 0, 32, 64 and 96.
CONVCHECK_INLINE constexpr u64 scale_place(ScaleLayout layout, u32 row_blocks, u32 row,
                                           u32 column) {
  if (layout == ScaleLayout::row_major) return u64{row} * row_blocks + column;
  const u64 tiles_across = (row_blocks + tile_columns - 1) / tile_columns;
  const u64 tile = row / tile_rows * tiles_across + column / tile_columns;
  return tile * tile_rows * tile_columns + u64{row % 32 * 4 + row % tile_rows / 32} * tile_columns +
         column % tile_columns;
}

}  // namespace convcheck::blocks
