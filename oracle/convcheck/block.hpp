// The reference for block-scaled formats. All rounding is the element oracle's.
#pragma once

#include "convcheck/arithmetic.hpp"
#include "convcheck/block_format.hpp"
#include "convcheck/oracle.hpp"

// Where the rule is a constant, inlining folds most of these functions away. Elsewhere it would
// only make copies.
#if defined(CONVCHECK_MODULE) || defined(__CUDACC__)
#define CONVCHECK_BLOCK_INLINE CONVCHECK_INLINE
#else
#define CONVCHECK_BLOCK_INLINE inline
#endif

namespace convcheck {

inline constexpr u32 f32_one = 0x3f800000;
inline constexpr u32 f32_infinity = 0x7f800000;
inline constexpr u32 f32_sign = 0x80000000;

// `code` is the oracle's answer. Every code from `low` to `high` is right too.
struct Allowed {
  u32 code = 0;
  u32 low = code;
  u32 high = code;
};

CONVCHECK_INLINE constexpr Allowed anything(u32 code) { return {code, 0, ~0U}; }

// `code` times 2^exponent, rounded once.
CONVCHECK_BLOCK_INLINE constexpr u32 convert_shifted(const Format& from, u32 code, int exponent,
                                                     const Step& step) {
  Exact<u32> value = decode(from, code);
  value.exponent += exponent;
  if (is_integer(step.to)) return encode_integer(value, step, 0);
  return encode_float(value, rounded_magnitude(value, step.to, step.rounding, 0), step);
}

CONVCHECK_BLOCK_INLINE constexpr u32 widen(const Format& from, u32 code) {
  return from == f32_format() ? code : convert(from, Step{f32_format()}, code);
}

// Rounds an f32 code, and those up to `ulps` to either side of it.
CONVCHECK_BLOCK_INLINE constexpr Allowed round_within(u32 code, int ulps, const Step& step) {
  const Format from = f32_format();
  const u32 magnitude = code & ~f32_sign;
  const u32 rounded = convert(from, step, code);
  if (ulps == 0 || magnitude == 0 || magnitude >= f32_infinity) return {rounded};
  const auto reach = static_cast<u32>(ulps);
  return {rounded, convert(from, step, code - smaller(reach, magnitude)),
          convert(from, step, code + smaller(reach, f32_infinity - magnitude))};
}

// The largest element times 2^exponent, in f32.
CONVCHECK_BLOCK_INLINE constexpr u32 largest_element(const BlockFormat& format, int exponent = 0) {
  return convert_shifted(format.element, static_cast<u32>(largest_finite_code(format.element)),
                         format.element_exponent + exponent, Step{f32_format()});
}

CONVCHECK_INLINE constexpr int top_element_exponent(const BlockFormat& format) {
  return static_cast<int>(largest_element(format) >> 23) - 127;
}

CONVCHECK_INLINE constexpr u32 input_in_f32(const BlockRule& rule, u32 code) {
  const u32 wide = widen(rule.plain, code);
  return rule.flush && (wide & f32_infinity) == 0 ? wide & f32_sign : wide;
}

// One step toward a block's amax, as an f32 code. A NaN's code is above every number's.
CONVCHECK_INLINE constexpr u32 raise_amax(const BlockRule& rule, u32 amax, u32 code) {
  const u32 magnitude = input_in_f32(rule, code) & ~f32_sign;
  return rule.nan == BlockNan::element && magnitude > f32_infinity ? amax : larger(amax, magnitude);
}

CONVCHECK_BLOCK_INLINE constexpr u32 floor_scale(const BlockFormat& format, u32 amax) {
  return convert_shifted(f32_format(), amax, -top_element_exponent(format),
                         {format.scale, Rounding::toward_zero, Saturation::finite});
}

CONVCHECK_BLOCK_INLINE constexpr Allowed scale_of_number(const BlockRule& rule, u32 amax,
                                                         u32 tensor) {
  const BlockFormat& format = rule.format;
  const u32 max = largest_element(format);
  const u32 inverse_max = divide_f32(f32_one, max);
  u32 quotient = 0;
  switch (rule.scale_rule) {
    case ScaleRule::element_first:
    case ScaleRule::scales_first:
    case ScaleRule::floor: return {floor_scale(format, amax)};
    case ScaleRule::ceil: {
      const u32 floor = floor_scale(format, amax);
      const u32 reach = largest_element(format, static_cast<int>(floor) - format.scale.bias);
      return {smaller(plus_one_if(amax > reach, floor), scale_count(format) - 2)};
    }
    case ScaleRule::ceil_divide: quotient = divide_f32(amax, max); break;
    case ScaleRule::ceil_reciprocal: quotient = multiply_f32(amax, inverse_max); break;
    case ScaleRule::divide:
    case ScaleRule::reciprocal: quotient = divide_f32(divide_f32(amax, max), tensor); break;
    case ScaleRule::multiply:
      quotient = multiply_f32(tensor, multiply_f32(amax, inverse_max));
      break;
    case ScaleRule::folded: quotient = multiply_f32(amax, multiply_f32(tensor, inverse_max)); break;
  }
  const Rounding mode =
      has_tensor_scale(format) ? Rounding::nearest_even : Rounding::toward_positive;
  return round_within(quotient, rule.approximate_ulps, {format.scale, mode, Saturation::finite});
}

CONVCHECK_BLOCK_INLINE constexpr Allowed block_scale(const BlockRule& rule, u32 amax, u32 tensor) {
  const BlockFormat& format = rule.format;
  const u32 nan = scale_count(format) - 1;
  if (amax > f32_infinity) return rule.nan == BlockNan::ignore ? anything(nan) : Allowed{nan};
  if (amax == f32_infinity) {
    // No specification says. NaN will do, or a scale under which the largest element is past f32.
    const auto past = static_cast<u32>(format.scale.bias + 128 - top_element_exponent(format));
    return {nan - 1, smaller(past, nan - 1), nan};
  }
  if (amax == 0) {
    return rule.any_zero_scale ? Allowed{rule.zero_scale, 0, nan - 1} : Allowed{rule.zero_scale};
  }
  const Allowed scale = scale_of_number(rule, amax, tensor);
  return {larger(scale.code, rule.min_scale), larger(scale.low, rule.min_scale),
          larger(scale.high, rule.min_scale)};
}

// What a block's elements share.
struct BlockFactor {
  int exponent = 0;  // Of a scale that is a power of two.
  u32 factor = 0;    // Otherwise: what each value is multiplied or divided by, in f32,
  u32 tensor = 0;    // and the tensor scale.
  bool is_nan = false;
  bool is_zero = false;
};

CONVCHECK_BLOCK_INLINE constexpr BlockFactor block_factor(const BlockRule& rule, u32 scale,
                                                          u32 tensor) {
  const BlockFormat& format = rule.format;
  BlockFactor shared{static_cast<int>(scale) - format.scale.bias + format.element_exponent, 0,
                     tensor, is_nan(format.scale, scale)};
  if (!has_tensor_scale(format)) return shared;
  const u32 wide = widen(format.scale, scale);
  shared.is_zero = (wide & ~f32_sign) == 0;
  if (rule.scale_rule == ScaleRule::element_first) {
    shared.factor = wide;
  } else if (rule.scale_rule == ScaleRule::reciprocal) {
    shared.factor = divide_f32(divide_f32(f32_one, tensor), wide);
  } else if (takes_reciprocal_tensor_scale(rule.scale_rule)) {
    shared.factor = divide_f32(f32_one, multiply_f32(wide, divide_f32(f32_one, tensor)));
  } else {
    shared.factor = multiply_f32(wide, tensor);
  }
  return shared;
}

CONVCHECK_BLOCK_INLINE constexpr Allowed quantised(const BlockRule& rule, const BlockFactor& shared,
                                                   u32 code) {
  const Format& element = rule.format.element;
  const u32 value = input_in_f32(rule, code);
  // Under a NaN or zero scale, all elements stand for the same value, so any will do.
  if (shared.is_nan || shared.is_zero) return anything(0);
  if ((value & ~f32_sign) > f32_infinity) {
    const auto nan = static_cast<u32>(nan_code(element));
    return rule.nan == BlockNan::element && has_nan(element) ? Allowed{nan} : anything(nan);
  }
  const Step step{element, rule.rounding, rule.saturation};
  if (has_tensor_scale(rule.format)) {
    return round_within(rule.scale_rule == ScaleRule::divide ? divide_f32(value, shared.factor)
                                                             : multiply_f32(value, shared.factor),
                        rule.approximate_ulps, step);
  }
  const u32 rounded = convert_shifted(f32_format(), value, -shared.exponent, step);
  // MX lets an encoder leave the most negative integer unused.
  return {rounded, rounded,
          plus_one_if(is_integer(element) && rounded == sign_bit(element), rounded)};
}

CONVCHECK_BLOCK_INLINE constexpr Allowed dequantised(const BlockRule& rule,
                                                     const BlockFactor& shared, u32 code) {
  const Format& element = rule.format.element;
  const Step step{rule.plain, rule.rounding, rule.saturation};
  if (shared.is_nan || is_nan(element, code)) {
    const auto nan = static_cast<u32>(nan_code(rule.plain));
    return rule.nan == BlockNan::ignore ? anything(nan) : Allowed{nan};
  }
  if (!has_tensor_scale(rule.format))
    return {convert_shifted(element, code, shared.exponent, step)};
  u32 product = multiply_f32(widen(element, code), shared.factor);
  if (rule.scale_rule == ScaleRule::element_first) product = multiply_f32(product, shared.tensor);
  return {convert(f32_format(), step, product)};
}

// An element, or a value, as the rule's direction has it.
CONVCHECK_INLINE constexpr Allowed block_result(const BlockRule& rule, const BlockFactor& shared,
                                                u32 code) {
  return rule.quantises ? quantised(rule, shared, code) : dequantised(rule, shared, code);
}

}  // namespace convcheck
