// The bit-exact reference: decode, round once, encode, for each step of a conversion.
// `Word` is u64, or u32 where fits_32_bits(conversion), which is faster on a GPU.
#pragma once

#include "convcheck/encode.hpp"
#include "convcheck/formats.hpp"

namespace convcheck {

inline constexpr int max_steps = 4;

struct Conversion {
  Format from;
  int step_count = 1;
  Step steps[max_steps] = {};
};

CONVCHECK_INLINE constexpr const Step& last_step(const Conversion& conversion) {
  return conversion.steps[conversion.step_count - 1];
}

CONVCHECK_INLINE constexpr const Format& target(const Conversion& conversion) {
  return last_step(conversion).to;
}

CONVCHECK_INLINE constexpr bool fits_32_bits(const Conversion& conversion) {
  bool fits = width(conversion.from) <= 32;
  for (int i = 0; i < conversion.step_count; ++i) {
    fits = fits && width(conversion.steps[i].to) <= 32;
  }
  return fits;
}

// `value` is decode(from, code). A loop over one binade can work out most of that beforehand.
template <class Word>
CONVCHECK_INLINE constexpr Word convert_decoded(const Format& from, const Step& step, Word code,
                                                Exact<Word> value, Random<Word> random) {
  if (step.flush_input && !is_integer(from)) {
    const Flag<Word> subnormal = (value.significand >> from.fraction_bits) == 0;
    value.significand = choose(subnormal, Word{0}, value.significand);
    code = choose(subnormal, Word{0}, code);
  }
  if (is_integer(step.to)) return encode_integer(value, step, random);
  if (!step.integral) {
    return encode_float(value, rounded_magnitude(from, code, value, step.to, step.rounding, random),
                        step);
  }
  const Int<Word> whole_exponent = larger(value.exponent, Int<Word>{0});
  const Word whole = drop_bits(value.significand, whole_exponent - value.exponent, step.rounding,
                               rounds_as_negative(value, step.to), random);
  value = with_magnitude(value, whole, whole_exponent);
  return encode_float(value, rounded_magnitude(value, step.to, step.rounding, random), step);
}

// `random` is for stochastic rounding: N random bits go in the top N bits.
template <class Word>
CONVCHECK_INLINE constexpr Word convert(const Format& from, const Step& step, Word code,
                                        Random<Word> random = 0) {
  return convert_decoded(from, step, code, decode(from, code), random);
}

template <class Word>
struct Outcome {
  Word code = 0;
  bool lost_nan = false;  // A NaN met a format with none, so `code` is only a convention.
};

template <class Word>
CONVCHECK_INLINE constexpr Outcome<Word> after_step(const Format& from, const Step& step,
                                                    Outcome<Word> before, u32 random) {
  const bool loses_nan =
      is_nan(from, before.code) && !has_nan(step.to) && step.saturation != Saturation::unit;
  return {convert(from, step, before.code, random), before.lost_nan || loses_nan};
}

// A caller that knows there is one step saves compile time by saying so.
template <class Word, bool MayChain = true>
CONVCHECK_INLINE constexpr Outcome<Word> convert(const Conversion& conversion, Word code,
                                                 u32 random = 0) {
  Outcome<Word> outcome = after_step<Word>(conversion.from, conversion.steps[0], {code}, random);
  if constexpr (MayChain) {
    for (int i = 1; i < conversion.step_count; ++i) {
      outcome = after_step(conversion.steps[i - 1].to, conversion.steps[i], outcome, random);
    }
  }
  return outcome;
}

}  // namespace convcheck
