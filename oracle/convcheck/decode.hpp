// From any format's code to one exact form.
#pragma once

#include "convcheck/format.hpp"

namespace convcheck {

// Unless it is infinite or NaN, the value is significand * 2^exponent, with a sign.
template <class Word>
struct Exact {
  Word significand = 0;
  int exponent = 0;
  bool negative = false;
  bool infinite = false;
  bool nan = false;
};

template <class Word>
CONVCHECK_INLINE constexpr Exact<Word> decode(const Format& format, Word code) {
  Exact<Word> value;
  value.negative = (code & static_cast<Word>(sign_bit(format))) != 0;
  if (is_integer(format)) {
    value.significand = value.negative ? (0 - code) & low_bits<Word>(width(format)) : code;
    return value;
  }
  const Word magnitude = code & static_cast<Word>(magnitude_mask(format));
  const int field = static_cast<int>(magnitude >> format.fraction_bits);
  const bool normal = field != 0 || !format.has_zero;
  const Word hidden_bit = normal ? Word{1} << format.fraction_bits : 0;
  value.significand = (code & low_bits<Word>(format.fraction_bits)) | hidden_bit;
  value.exponent = (normal ? field : 1) - format.bias - format.fraction_bits;
  value.infinite = is_infinite(format, code);
  value.nan = is_nan(format, code);
  return value;
}

}  // namespace convcheck
