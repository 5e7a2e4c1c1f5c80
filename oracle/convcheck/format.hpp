// A number format as a row of data, and the limits that follow from it.
// A "code" is a value's bit pattern, in the low width(format) bits of a word.
#pragma once

#include "convcheck/bits.hpp"

namespace convcheck {

enum class Specials {
  none,                  // Every code is a number.
  ieee,                  // The top exponent holds infinity and the NaNs.
  nan_at_all_ones,       // No infinity.
  nan_at_negative_zero,  // No infinity and no -0.
  p3109,                 // NaN at -0, or at all ones if unsigned. Infinity is the top code left.
};

struct Format {
  int integer_bits = 0;  // Zero for a float format.
  int exponent_bits = 0;
  int fraction_bits = 0;
  int bias = 0;
  Specials specials = Specials::none;
  bool is_signed = true;
  bool has_zero = true;  // If not, the lowest exponent is an ordinary one: no subnormals either.
  int padding_bits = 0;  // Unused bits below the code where it is stored or printed.
};

CONVCHECK_INLINE constexpr bool operator==(const Format& a, const Format& b) {
  return a.integer_bits == b.integer_bits && a.exponent_bits == b.exponent_bits &&
         a.fraction_bits == b.fraction_bits && a.bias == b.bias && a.specials == b.specials &&
         a.is_signed == b.is_signed && a.has_zero == b.has_zero && a.padding_bits == b.padding_bits;
}

CONVCHECK_INLINE constexpr bool is_integer(const Format& format) {
  return format.integer_bits != 0;
}

// The limits below are worked out with no branch, so that compilers lift them out of loops.
CONVCHECK_INLINE constexpr int width(const Format& format) {
  return format.integer_bits + format.exponent_bits + format.fraction_bits +
         (int{format.is_signed} & int{!is_integer(format)});
}

CONVCHECK_INLINE constexpr u64 code_mask(const Format& format) {
  return ~0ULL >> (64 - width(format));
}

CONVCHECK_INLINE constexpr u64 sign_bit(const Format& format) {
  return u64{format.is_signed} << (width(format) - 1);
}

CONVCHECK_INLINE constexpr u64 magnitude_mask(const Format& format) {
  return code_mask(format) ^ sign_bit(format);
}

CONVCHECK_INLINE constexpr bool specials_are(const Format& format, Specials one, Specials other) {
  return (int{format.specials == one} | int{format.specials == other}) != 0;
}

CONVCHECK_INLINE constexpr bool has_infinity(const Format& format) {
  return specials_are(format, Specials::ieee, Specials::p3109);
}

CONVCHECK_INLINE constexpr bool has_nan(const Format& format) {
  return format.specials != Specials::none;
}

CONVCHECK_INLINE constexpr bool nan_replaces_negative_zero(const Format& format) {
  return (int{format.is_signed} &
          int{specials_are(format, Specials::nan_at_negative_zero, Specials::p3109)}) != 0;
}

CONVCHECK_INLINE constexpr u64 largest_finite_code(const Format& format) {
  const u64 top_binade = u64{format.specials == Specials::ieee} << format.fraction_bits;
  const u64 all_ones = u64{specials_are(format, Specials::nan_at_all_ones, Specials::p3109)};
  const u64 next_lower = u64{format.specials == Specials::p3109} & u64{!format.is_signed};
  return magnitude_mask(format) - top_binade - all_ones - next_lower;
}

// Only for a format that has infinities.
CONVCHECK_INLINE constexpr u64 infinity_code(const Format& format) {
  return largest_finite_code(format) + 1;
}

// The NaN that the oracle gives: all ones and positive, as NVIDIA's GPUs prefer.
CONVCHECK_INLINE constexpr u64 nan_code(const Format& format) {
  return magnitude_mask(format) + u64{nan_replaces_negative_zero(format)};
}

// Whether the exponent's last bit makes a value even or odd, as in P3109's formats of precision 1.
// Not so in e8m0, which has no zero: there every value is odd, as its significand is.
CONVCHECK_INLINE constexpr bool exponent_gives_parity(const Format& format) {
  return (int{!is_integer(format)} & int{format.fraction_bits == 0} & int{format.has_zero}) != 0;
}

// The exponents of a float format's smallest and largest normal values.
CONVCHECK_INLINE constexpr int min_exponent(const Format& format) {
  return int{format.has_zero} - format.bias;
}

CONVCHECK_INLINE constexpr int max_exponent(const Format& format) {
  return static_cast<int>(largest_finite_code(format) >> format.fraction_bits) - format.bias;
}

template <class Word>
CONVCHECK_INLINE constexpr Flag<Word> is_infinite(const Format& format, Word code) {
  if (!has_infinity(format)) return false;
  return (code & static_cast<Word>(magnitude_mask(format))) ==
         static_cast<Word>(infinity_code(format));
}

template <class Word>
CONVCHECK_INLINE constexpr Flag<Word> is_nan(const Format& format, Word code) {
  if (!has_nan(format)) return false;
  if (nan_replaces_negative_zero(format)) return code == static_cast<Word>(sign_bit(format));
  const u64 last_number = largest_finite_code(format) + u64{has_infinity(format)};
  return magnitude_exceeds(code & static_cast<Word>(magnitude_mask(format)),
                           static_cast<Word>(last_number));
}

template <class Word>
CONVCHECK_INLINE constexpr Flag<Word> is_finite(const Format& format, Word code) {
  return !is_nan(format, code) && !is_infinite(format, code);
}

}  // namespace convcheck
