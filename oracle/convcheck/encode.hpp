// From the exact form to a code, rounding once.
#pragma once

#include "convcheck/decode.hpp"
#include "convcheck/round.hpp"

namespace convcheck {

enum class Saturation {
  none,      // IEEE 754 overflow, with NaN standing in for a missing infinity. Integers wrap.
  finite,    // Clamp, infinities too.
  keep_inf,  // Clamp finite values only.
  unit,      // Clamp to [+0, 1]; NaN gives +0.
};

// One rounding into one format.
struct Step {
  Format to;
  Rounding rounding = Rounding::nearest_even;
  Saturation saturation = Saturation::none;
  bool relu = false;          // A negative input gives +0.
  bool flush_input = false;   // A subnormal input counts as a zero of its sign.
  bool flush_result = false;  // So does a result that is subnormal once rounded.
  bool integral = false;      // Round to a whole number, though `to` is a float format.
};

// What a magnitude beyond the largest finite one becomes.
CONVCHECK_INLINE constexpr u64 overflow_magnitude(const Step& step, bool negative, bool infinite) {
  const bool mode_overflows =
      step.rounding == Rounding::nearest_even || step.rounding == Rounding::nearest_away ||
      step.rounding == Rounding::stochastic || points_outward(step.rounding, negative);
  const bool leaves_range = step.saturation == Saturation::none
                                ? infinite || mode_overflows
                                : infinite && step.saturation == Saturation::keep_inf;
  if (!leaves_range || !has_nan(step.to)) return largest_finite_code(step.to);
  return has_infinity(step.to) ? infinity_code(step.to) : nan_code(step.to);
}

// The rounded value's code without its sign; above largest_finite_code(to) if it overflows.
// `top` is the exponent of the value's highest bit. Below the target's normal range, where the
// spacing is constant, any number up to min_exponent(to) does as well.
template <class Word>
CONVCHECK_INLINE constexpr Word rounded_magnitude(const Exact<Word>& value, int top,
                                                  const Format& to, Rounding mode, u32 random) {
  const int binade = larger(top, min_exponent(to));
  const Word kept = round_shifted(value.significand, binade - to.fraction_bits - value.exponent,
                                  mode, value.negative && to.is_signed, random);
  // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
  const int field = smaller(binade, max_exponent(to) + 1) - min_exponent(to);
  const Word magnitude = (static_cast<Word>(field) << to.fraction_bits) + kept;
  const Word hidden_bit = Word{1} << to.fraction_bits;
  return to.has_zero ? magnitude : larger(magnitude, hidden_bit) - hidden_bit;
}

template <class Word>
CONVCHECK_INLINE constexpr Word encode_float(const Exact<Word>& value, int top, const Step& step,
                                             u32 random) {
  const Format& to = step.to;
  const bool negative = value.negative && to.is_signed;  // Unsigned formats take the magnitude.
  Word magnitude = rounded_magnitude(value, top, to, step.rounding, random);
  if (step.flush_result && to.has_zero && (magnitude >> to.fraction_bits) == 0) magnitude = 0;
  if (value.infinite || magnitude > static_cast<Word>(largest_finite_code(to))) {
    magnitude = static_cast<Word>(overflow_magnitude(step, negative, value.infinite));
  }

  if (step.saturation == Saturation::unit) {
    const Word one = static_cast<Word>(to.bias) << to.fraction_bits;
    return value.nan || value.negative ? 0 : smaller(magnitude, one);
  }
  if (value.nan) return static_cast<Word>(has_nan(to) ? nan_code(to) : largest_finite_code(to));
  if (step.relu && value.negative) return 0;
  const bool keeps_sign = negative && (magnitude != 0 || !nan_replaces_negative_zero(to));
  return magnitude | (keeps_sign ? static_cast<Word>(sign_bit(to)) : 0);
}

// NaN gives zero. An infinity has no low bits to keep, so it clamps even where numbers wrap.
template <class Word>
CONVCHECK_INLINE constexpr Word encode_integer(const Exact<Word>& value, const Step& step,
                                               u32 random) {
  const Format& to = step.to;
  Word magnitude =
      round_shifted(value.significand, -value.exponent, step.rounding, value.negative, random);
  const Word limit = static_cast<Word>(value.negative ? sign_bit(to) : largest_finite_code(to));
  const bool beyond_word = value.significand > shift_right(~Word{0}, larger(value.exponent, 0));
  const bool clamps = step.saturation != Saturation::none && (beyond_word || magnitude > limit);
  if (clamps || value.infinite) magnitude = limit;
  if (value.nan || (step.relu && value.negative)) magnitude = 0;
  return (value.negative ? 0 - magnitude : magnitude) & low_bits<Word>(width(to));
}

}  // namespace convcheck
