// The one rounding decision.
#pragma once

#include "convcheck/bits.hpp"

namespace convcheck {

enum class Rounding {
  nearest_even,
  nearest_away,
  toward_zero,
  toward_negative,
  toward_positive,
  odd,
  stochastic,
};

// Whether a directed mode moves an inexact value of this sign away from zero.
CONVCHECK_INLINE constexpr bool points_outward(Rounding mode, bool negative) {
  return mode == (negative ? Rounding::toward_negative : Rounding::toward_positive);
}

// `tail` is what truncation dropped, and `random` what stochastic rounding adds. Both are
// fractions of the last kept bit, with the top bit of the word worth a half.
template <class Word>
CONVCHECK_INLINE constexpr bool magnitude_grows(Rounding mode, Word kept, Word tail, bool negative,
                                                u32 random) {
  constexpr Word half = Word{1} << (word_bits<Word> - 1);
  switch (mode) {
    case Rounding::nearest_even: return (tail | (kept & 1)) > half;
    case Rounding::nearest_away: return tail >= half;
    case Rounding::toward_zero: return false;
    case Rounding::toward_negative:
    case Rounding::toward_positive: return tail != 0 && points_outward(mode, negative);
    case Rounding::odd: return tail != 0 && (kept & 1) == 0;
    case Rounding::stochastic: return static_cast<u32>(tail >> (word_bits<Word> - 32)) > ~random;
  }
  return false;
}

// magnitude / 2^shift, rounded to an integer. A negative shift multiplies, modulo the word size.
template <class Word>
CONVCHECK_INLINE constexpr Word round_shifted(Word magnitude, int shift, Rounding mode,
                                              bool negative, u32 random) {
  constexpr int bits = word_bits<Word>;
  const int dropped = larger(shift, 0);
  const Word kept = shift_left(shift_right(magnitude, dropped), larger(-shift, 0));
  // Far below a half, only stochastic rounding cares for more than "not zero".
  const Word far_tail = mode == Rounding::stochastic
                            ? shift_right(magnitude, larger(dropped - bits, 0))
                            : smaller<Word>(magnitude, 1);
  const Word tail = dropped > bits ? far_tail : shift_left(magnitude, bits - dropped);
  return kept + (magnitude_grows(mode, kept, tail, negative, random) ? 1 : 0);
}

}  // namespace convcheck
