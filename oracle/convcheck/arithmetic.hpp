// IEEE 754 multiplication and division of f32 codes, to nearest even, in integers alone.
// With `flush`, as under PTX's .ftz, subnormal operands and results count as zeros of their sign.
#pragma once

#include "convcheck/encode.hpp"
#include "convcheck/formats.hpp"

namespace convcheck {

// A copy, because device code may not refer to a host's constant.
CONVCHECK_INLINE constexpr Format f32_format() {
  constexpr Format format = formats::f32;
  return format;
}

CONVCHECK_INLINE constexpr Exact<u64> decode_f32(u32 code, bool flush) {
  const bool subnormal = (code & 0x7f800000) == 0;
  return decode<u64>(f32_format(), flush && subnormal ? code & 0x80000000 : code);
}

CONVCHECK_INLINE constexpr u32 encode_f32(Exact<u64> value, bool flush) {
  const Step step{f32_format()};
  u64 magnitude = rounded_magnitude(value, step.to, step.rounding, 0);
  // The least normal value is flushed too if only the subnormals' wider spacing rounded up to it.
  constexpr u64 least_normal = 0x00800000;
  if (flush && magnitude <= least_normal) {
    ++value.exponent;
    if (rounded_magnitude(value, step.to, step.rounding, 0) < 2 * least_normal) magnitude = 0;
  }
  return static_cast<u32>(encode_float(value, magnitude, step));
}

CONVCHECK_INLINE constexpr u32 multiply_f32(u32 a_code, u32 b_code, bool flush = false) {
  const Exact<u64> a = decode_f32(a_code, flush);
  const Exact<u64> b = decode_f32(b_code, flush);
  Exact<u64> product = with_magnitude(a, a.significand * b.significand, a.exponent + b.exponent);
  product.negative = a.negative != b.negative;
  product.infinite = a.infinite || b.infinite;
  product.nan = a.nan || b.nan || (product.infinite && product.significand == 0);
  return encode_f32(product, flush);
}

CONVCHECK_INLINE constexpr u32 divide_f32(u32 a_code, u32 b_code, bool flush = false) {
  const Exact<u64> a = decode_f32(a_code, flush);
  const Exact<u64> b = decode_f32(b_code, flush);
  Exact<u64> quotient;
  quotient.negative = a.negative != b.negative;
  quotient.infinite = a.infinite || b.significand == 0;
  quotient.nan =
      a.nan || b.nan || (a.infinite && b.infinite) || (a.significand == 0 && b.significand == 0);
  if (!b.infinite && b.significand != 0) {
    // The quotient gets 38 bits or more, so its lowest can stand for the remainder.
    const int shift = 62 - a.leading_bit;
    const u64 dividend = a.significand << shift;
    const u64 whole = dividend / b.significand;
    const u64 sticky = whole * b.significand != dividend ? 1 : 0;
    quotient = with_magnitude(quotient, whole | sticky, a.exponent - shift - b.exponent);
  }
  return encode_f32(quotient, flush);
}

}  // namespace convcheck
