// Conversions with the arithmetic that quantisation puts around them. In order: an integer source
// loses its offset; the value is scaled in f32; the steps run, the last one on the value times
// 2^result_exponent; and an integer target gains its offset before it clamps or wraps.
#pragma once

#include "convcheck/arithmetic.hpp"
#include "convcheck/oracle.hpp"

namespace convcheck {

enum class Scaling {
  none,
  multiply,
  divide,
  reciprocal,  // Multiply by 1 / scale, itself rounded to f32.
};

// The offset is bias + zero_point. It belongs to the source if that is an integer, else to the
// target, and that format has at most 32 bits.
struct Adjustment {
  long long bias = 0;
  bool has_zero_point = false;
  Scaling scaling = Scaling::none;
  bool scaling_flushes = false;
  int result_exponent = 0;
  bool flushes_source = false;  // A subnormal of the source format is zero before it is scaled.
};

// What may change from call to call.
struct Operands {
  u32 scale = 0x3f800000;  // An f32 code.
  int zero_point = 0;
};

CONVCHECK_INLINE constexpr bool has_offset(const Adjustment& adjustment) {
  return adjustment.bias != 0 || adjustment.has_zero_point;
}

CONVCHECK_INLINE constexpr bool adjusts(const Adjustment& adjustment) {
  return has_offset(adjustment) || adjustment.scaling != Scaling::none ||
         adjustment.result_exponent != 0;
}

// `value` is a whole number of at most 62 bits. Zero comes out positive, as x - x does.
CONVCHECK_INLINE constexpr Exact<u64> plus(Exact<u64> value, long long term) {
  const auto magnitude = static_cast<long long>(value.significand);
  const long long sum = (value.negative ? -magnitude : magnitude) + term;
  value.negative = sum < 0;
  return with_magnitude(value, static_cast<u64>(sum < 0 ? -sum : sum), 0);
}

CONVCHECK_INLINE constexpr u32 scaled(const Adjustment& adjustment, u32 code, u32 scale) {
  const bool flush = adjustment.scaling_flushes;
  if (adjustment.scaling == Scaling::divide) return divide_f32(code, scale, flush);
  if (adjustment.scaling == Scaling::reciprocal) scale = divide_f32(Operands{}.scale, scale, flush);
  return multiply_f32(code, scale, flush);
}

// A value on its way into the last step, as convert_decoded takes it.
struct Pending {
  Format from;
  u64 code = 0;
  Exact<u64> value;
  bool lost_nan = false;
  long long result_offset = 0;
};

CONVCHECK_INLINE constexpr Outcome<u64> finish(const Pending& pending, Step step, u32 random) {
  const bool lost_nan = pending.lost_nan || (pending.value.nan && !has_nan(step.to) &&
                                             step.saturation != Saturation::unit);
  if (pending.result_offset == 0) {
    return {convert_decoded(pending.from, step, pending.code, pending.value, random), lost_nan};
  }
  // Wide enough that clamping or wrapping here changes nothing, with room left for the offset.
  Step wide = step;
  wide.to = Format{62};
  const u64 whole = convert_decoded(pending.from, wide, pending.code, pending.value, random);
  Exact<u64> sum = plus(decode(wide.to, whole), pending.result_offset);
  sum.infinite = pending.value.infinite && whole != 0;
  step.relu = false;
  return {encode_integer(sum, step, 0), lost_nan};
}

template <bool MayChain = true>
CONVCHECK_INLINE constexpr Pending before_last_step(const Conversion& conversion,
                                                    const Adjustment& adjustment, u64 code,
                                                    Operands operands) {
  Pending pending{conversion.from, code, decode(conversion.from, code)};
  const long long offset = adjustment.bias + (adjustment.has_zero_point ? operands.zero_point : 0);
  if (is_integer(conversion.from) && offset != 0) pending.value = plus(pending.value, -offset);
  if (adjustment.scaling != Scaling::none) {
    if (adjustment.flushes_source && pending.value.significand >> pending.from.fraction_bits == 0)
      pending.value = with_magnitude(pending.value, u64{0}, pending.value.exponent);
    const u32 product = scaled(adjustment, encode_f32(pending.value, false), operands.scale);
    pending = {f32_format(), product, decode_f32(product, false)};
  }
  if constexpr (MayChain) {
    for (int i = 0; i + 1 < conversion.step_count; ++i) {
      const Step& step = conversion.steps[i];
      const Outcome<u64> outcome = finish(pending, step, 0);
      pending = {step.to, outcome.code, decode(step.to, outcome.code), outcome.lost_nan};
    }
  }
  // The same code, read in a format with another exponent bias.
  pending.value.exponent += adjustment.result_exponent;
  if (!is_integer(pending.from)) pending.from.bias -= adjustment.result_exponent;
  if (!is_integer(conversion.from)) pending.result_offset = offset;
  return pending;
}

}  // namespace convcheck
