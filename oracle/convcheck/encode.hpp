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
  bool relu = false;           // A negative input gives +0.
  bool flush_input = false;    // A subnormal input counts as a zero of its sign.
  bool flush_result = false;   // So does a result that is subnormal once rounded.
  bool integral = false;       // Round to a whole number, though `to` is a float format.
  bool positive_zero = false;  // A result of -0 becomes +0.
};

// Unsigned float formats take the magnitude, so every value rounds as a positive one.
template <class Word>
CONVCHECK_INLINE constexpr Flag<Word> rounds_as_negative(const Exact<Word>& value,
                                                         const Format& to) {
  return value.negative && to.is_signed;
}

// For drop_bits, in the binade that starts at 2^binade: a code, less its significand.
template <class Word>
CONVCHECK_INLINE constexpr Word parity_offset_in(const Format& to, Int<Word> binade) {
  if (!exponent_gives_parity(to)) return 0;
  return static_cast<Word>(binade - min_exponent(to));
}

// `kept` is a rounded significand of the binade that starts at 2^binade.
template <class Word>
CONVCHECK_INLINE constexpr Word assemble_magnitude(const Format& to, Int<Word> binade, Word kept) {
  const Int<Word> field = smaller(binade, Int<Word>{max_exponent(to) + 1}) - min_exponent(to);
  // The hidden bit, and a carry out of the fraction, each add one to the exponent field.
  const Word magnitude = (static_cast<Word>(field) << to.fraction_bits) + kept;
  if (to.has_zero) return magnitude;
  const auto hidden_bit = static_cast<Word>(1ULL << to.fraction_bits);
  return larger(magnitude, hidden_bit) - hidden_bit;
}

// The rounded value's code without its sign; above largest_finite_code(to) if it overflows.
template <class Word>
CONVCHECK_INLINE constexpr Word rounded_magnitude(const Exact<Word>& value, const Format& to,
                                                  Rounding mode, Random<Word> random) {
  const Int<Word> lowest = min_exponent(to);
  const Int<Word> top = value.exponent + value.leading_bit;
  const Int<Word> binade = choose(value.significand == 0, lowest, larger(top, lowest));
  const Word kept =
      round_shifted(value.significand, binade - to.fraction_bits - value.exponent, mode,
                    rounds_as_negative(value, to), random, parity_offset_in<Word>(to, binade));
  return assemble_magnitude(to, binade, kept);
}

// The same for a code of `from` and its decoded value, with two shortcuts for float sources.
template <class Word>
CONVCHECK_INLINE constexpr Word rounded_magnitude(const Format& from, Word code,
                                                  const Exact<Word>& value, const Format& to,
                                                  Rounding mode, Random<Word> random) {
  if (is_integer(from) || min_exponent(from) > min_exponent(to)) {
    return rounded_magnitude(value, to, mode, random);
  }
  const int gained = larger(to.fraction_bits - from.fraction_bits, 0);
  const int lost = larger(from.fraction_bits - to.fraction_bits, 0);
  const Flag<Word> negative = rounds_as_negative(value, to);
  // With the same exponent field, the codes themselves round.
  if (from.exponent_bits == to.exponent_bits && from.bias == to.bias && from.has_zero &&
      to.has_zero) {
    const Word magnitude = code & static_cast<Word>(magnitude_mask(from));
    return drop_bits(magnitude << gained, lost, mode, negative, random);
  }
  // Every subnormal input is below the target's normal range, where the spacing is constant,
  // so there is no need to search for its highest bit.
  const Int<Word> top = value.exponent + from.fraction_bits;
  const Int<Word> binade = larger(top, Int<Word>{min_exponent(to)});
  const Word kept = drop_bits(value.significand << gained, binade - top + lost, mode, negative,
                              random, parity_offset_in<Word>(to, binade));
  return assemble_magnitude(to, binade, kept);
}

// Infinity, or the NaN that stands in for it, is the code after the largest finite one.
template <class Word>
CONVCHECK_INLINE constexpr Word limit_magnitude(const Exact<Word>& value, Word magnitude,
                                                const Step& step) {
  const Rounding mode = step.rounding;
  const Flag<Word> mode_overflows =
      points_outward(mode, rounds_as_negative(value, step.to)) ||
      (mode == Rounding::nearest_even || mode == Rounding::nearest_away ||
       mode == Rounding::stochastic);
  const bool unsaturated = has_nan(step.to) && step.saturation == Saturation::none;
  const bool keeps_infinity =
      unsaturated || (has_nan(step.to) && step.saturation == Saturation::keep_inf);
  const auto largest = static_cast<Word>(largest_finite_code(step.to));
  return choose(value.infinite, plus_one_if(Flag<Word>{keeps_infinity}, largest),
                smaller(magnitude, plus_one_if(mode_overflows && unsaturated, largest)));
}

// Everything that follows the rounding of `value` to `rounded`.
template <class Word>
CONVCHECK_INLINE constexpr Word encode_float(const Exact<Word>& value, Word rounded,
                                             const Step& step) {
  const Format& to = step.to;
  Word magnitude = limit_magnitude(value, rounded, step);
  if (step.flush_result && to.has_zero) {
    magnitude = choose((magnitude >> to.fraction_bits) == 0, Word{0}, magnitude);
  }
  if (step.saturation == Saturation::unit) {
    const auto one = static_cast<Word>(static_cast<u64>(to.bias) << to.fraction_bits);
    return choose(value.nan || value.negative, Word{0}, smaller(magnitude, one));
  }
  Word sign = choose(value.negative, static_cast<Word>(sign_bit(to)), Word{0});
  if (nan_replaces_negative_zero(to)) sign = choose(magnitude == 0, Word{0}, sign);
  if (step.positive_zero && to.has_zero) sign = choose(magnitude == 0, Word{0}, sign);
  Word code = magnitude | sign;
  if (step.relu) code = choose(value.negative, Word{0}, code);
  // In a format with no NaN, nan_code is the largest value.
  return choose(value.nan, static_cast<Word>(nan_code(to)), code);
}

// NaN gives zero. An infinity has no low bits to keep, so it clamps even where numbers wrap.
template <class Word>
CONVCHECK_INLINE constexpr Word encode_integer(const Exact<Word>& value, const Step& step,
                                               Random<Word> random) {
  const Format& to = step.to;
  Word magnitude =
      round_shifted(value.significand, 0 - value.exponent, step.rounding, value.negative, random);
  const Word limit = choose(value.negative, static_cast<Word>(sign_bit(to)),
                            static_cast<Word>(largest_finite_code(to)));
  Flag<Word> clamps = value.infinite;
  if (step.saturation != Saturation::none) {
    const Word room = shift_right(Word{0} - 1, larger(value.exponent, Int<Word>{0}));
    clamps = clamps || value.significand > room || magnitude > limit;
  }
  magnitude = choose(clamps, limit, magnitude);
  magnitude = choose(value.nan || (value.negative && step.relu), Word{0}, magnitude);
  return choose(value.negative, 0 - magnitude, magnitude) & static_cast<Word>(code_mask(to));
}

}  // namespace convcheck
