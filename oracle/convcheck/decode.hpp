// From any format's code to one exact form.
#pragma once

#include "convcheck/format.hpp"

namespace convcheck {

// Unless it is infinite or NaN, the value is significand * 2^exponent, with a sign.
template <class Word>
struct Exact {
  Word significand = 0;
  Int<Word> exponent = 0;
  Int<Word> leading_bit = 0;  // highest_bit(significand)
  Flag<Word> negative = false;
  Flag<Word> infinite = false;
  Flag<Word> nan = false;
};

// `value` with another magnitude; this keeps `leading_bit` in step.
template <class Word>
CONVCHECK_INLINE constexpr Exact<Word> with_magnitude(Exact<Word> value, Word significand,
                                                      Int<Word> exponent) {
  value.significand = significand;
  value.exponent = exponent;
  value.leading_bit = highest_bit(significand);
  return value;
}

template <class Word>
CONVCHECK_INLINE constexpr Exact<Word> decode(const Format& format, Word code) {
  Exact<Word> value;
  value.negative = (code & static_cast<Word>(sign_bit(format))) != 0;
  if (is_integer(format)) {
    const Word negated = (0 - code) & static_cast<Word>(code_mask(format));
    value.significand = choose(value.negative, negated, code);
    value.leading_bit = highest_bit(value.significand);
    return value;
  }
  const Word magnitude = code & static_cast<Word>(magnitude_mask(format));
  const Int<Word> lowest_normal_field = format.has_zero ? 1 : 0;
  const Int<Word> field =
      larger(static_cast<Int<Word>>(magnitude >> format.fraction_bits), lowest_normal_field);
  // This leaves 1 in a normal value's exponent field, as its hidden bit, and 0 in a subnormal's.
  value.significand = magnitude - (static_cast<Word>(field - 1) << format.fraction_bits);
  value.leading_bit = highest_bit(value.significand);
  value.exponent = field - (format.bias + format.fraction_bits);
  value.infinite = is_infinite(format, code);
  value.nan = is_nan(format, code);
  return value;
}

}  // namespace convcheck
