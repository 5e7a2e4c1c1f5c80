// The blocks of a sweep, each made from its index.
#pragma once

#include "harness/block_judge.hpp"

namespace convcheck::blocks {

// A range of a sweep under one tensor scale.
struct BlockRange {
  u32 first = 0;
  u32 end = 0;
  u32 tensor_scale = f32_one;
  u32 row_blocks = 1;  // These four are for a subject that takes arrays, which start at `first`.
  u32* src = nullptr;
  u32* dst = nullptr;
  unsigned char* scales = nullptr;
  u32 tops[256] = {};  // For each scale, the largest finite input that needs no larger one.
};

// A value that leaves the block's amax as it is. Most lie in the elements' range, and most of
// those on or beside a tie under a scale that is a power of two.
CONVCHECK_BLOCK_INLINE constexpr u32 companion(const BlockRule& rule, u32 amax, u64 random) {
  const Format& plain = rule.plain;
  const Format& element = rule.format.element;
  const auto bits = static_cast<u32>(random);
  const auto choice = static_cast<u32>(random >> 32);
  const int binade_bits = larger(element.exponent_bits, 2) + 1;
  const u32 drop =
      bits & low_bits<u32>(plain.fraction_bits + binade_bits - static_cast<int>(choice & 1) * 2);
  u32 magnitude = drop <= amax ? amax - drop : bits & amax;
  if (const u32 beside = choice >> 1 & 3; beside != 3) {
    const int kept = is_integer(element) ? 7 : element.fraction_bits + 1;
    magnitude = larger((magnitude & ~low_bits<u32>(plain.fraction_bits - kept)) + beside, 1U) - 1;
  }
  return smaller(magnitude, amax) | (choice >> 3 & 1) << (width(plain) - 1);
}

// Under "domain": "finite", zeros replace NaNs and infinities, so that the rest of the block still
// runs.
CONVCHECK_BLOCK_INLINE constexpr void put_input(const BlockRule& rule, u32* operands, int lane,
                                                u32 code) {
  const Side from = source(rule);
  put_lane(from, operands, lane, rule.finite_only && !is_finite(from.format, code) ? 0 : code);
}

// Clears the operands, and writes the scales. `scale` is only for a block that is the source.
CONVCHECK_BLOCK_INLINE constexpr void start_block(const BlockRule& rule, u32* operands, u32 scale,
                                                  u32 tensor_scale) {
  for (int i = 0; i < src_size(rule); ++i) operands[i] = 0;
  if (!rule.quantises && !(rule.finite_only && is_nan(rule.format.scale, scale))) {
    operands[source(rule).words] = scale;
  }
  if (has_tensor_scale(rule.format)) operands[src_size(rule)] = tensor_scale;
}

// A sweep starts with every 16-bit value under every scale that it fits; for f32, every bf16.
CONVCHECK_INLINE constexpr u32 groups_of_every_value(const BlockFormat& format) {
  return (1U << 16) / static_cast<u32>(format.size - 1) + 1;
}

// A random magnitude. Three in four lie close below `top` + 1, the first input that needs the next
// scale.
CONVCHECK_INLINE constexpr u32 random_amax(const Format& plain, u32 top, u64 random) {
  const auto bits = static_cast<u32>(random >> 32);
  if (random % 4 == 0 || top == 0 || top == largest_finite_code(plain)) {
    return bits & static_cast<u32>(magnitude_mask(plain));
  }
  const auto reach =
      static_cast<int>((static_cast<u32>(random) >> 8) % static_cast<u32>(plain.fraction_bits + 1));
  return top + 1 - smaller(bits & low_bits<u32>(reach), top);
}

CONVCHECK_BLOCK_INLINE constexpr void sweep_block(const BlockRule& rule, const BlockRange& range,
                                                  u32 index, u32* operands) {
  const Format from = source(rule).format;
  const auto size = static_cast<u32>(rule.format.size);
  const u32 scale = index % scale_count(rule.format);
  const u32 group = index / scale_count(rule.format);
  const u64 seed = mix(u64{range.tensor_scale} << 32 | index);
  const bool is_listed = group < groups_of_every_value(rule.format);
  const u32 top = range.tops[scale];
  const u32 amax = is_listed ? top : random_amax(rule.plain, top, seed);
  const auto sign = static_cast<u32>(sign_bit(from));
  start_block(rule, operands, scale, range.tensor_scale);
  CONVCHECK_ROLLED
  for (u32 step = 0; step < size; ++step) {
    const u64 random = mix(seed + step);
    u32 code = static_cast<u32>(random & code_mask(from));
    if (rule.quantises && step == 0) {
      code = amax | (code & sign);
    } else if (rule.quantises && is_listed) {
      code = ((group * (size - 1) + step - 1) & 0xffff) << (width(rule.plain) - 16);
      if ((code & ~sign) > top) code &= top | sign;
    } else if (rule.quantises) {
      code = companion(rule, amax, random);
    }
    put_input(rule, operands, static_cast<int>((group + step) % size), code);
  }
}

}  // namespace convcheck::blocks
