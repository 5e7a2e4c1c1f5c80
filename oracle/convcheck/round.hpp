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
template <class Bool>
CONVCHECK_INLINE constexpr Bool points_outward(Rounding mode, Bool negative) {
  if (mode == Rounding::toward_negative) return negative;
  if (mode == Rounding::toward_positive) return !negative;
  return false;
}

// `tail` is what truncation dropped, and `random` what stochastic rounding adds. Both are
// fractions of the last kept bit, with the top bit of the word worth a half.
template <class Word>
CONVCHECK_INLINE constexpr Flag<Word> magnitude_grows(Rounding mode, Word kept, Word tail,
                                                      Flag<Word> negative, Random<Word> random) {
  constexpr u64 half = 1ULL << (word_bits<Word> - 1);
  switch (mode) {
    case Rounding::nearest_even: return (tail | (kept & 1)) > static_cast<Word>(half);
    case Rounding::nearest_away: return tail > static_cast<Word>(half - 1);
    case Rounding::toward_zero: return false;
    case Rounding::toward_negative:
    case Rounding::toward_positive: return tail != 0 && points_outward(mode, negative);
    case Rounding::odd: return tail != 0 && (kept & 1) == 0;
    case Rounding::stochastic: return (tail >> (word_bits<Word> - 32)) > (random ^ 0xffffffffU);
  }
  return false;
}

// magnitude / 2^dropped, rounded to an integer. `dropped` is zero or more.
// Whether a result is even is judged with `parity_offset` added to it.
template <class Word>
CONVCHECK_INLINE constexpr Word drop_bits(Word magnitude, Int<Word> dropped, Rounding mode,
                                          Flag<Word> negative, Random<Word> random,
                                          Word parity_offset = 0) {
  const Int<Word> bits = word_bits<Word>;
  const Word kept = shift_right(magnitude, dropped);
  // Far below a half, only stochastic rounding cares for more than "not zero".
  const Word far_tail = mode == Rounding::stochastic
                            ? shift_right(magnitude, larger(dropped, bits) - bits)
                            : plus_one_if(magnitude != 0, Word{0});
  const Word tail =
      choose(dropped > bits, far_tail, shift_left(magnitude, bits - smaller(dropped, bits)));
  return plus_one_if(magnitude_grows(mode, kept + parity_offset, tail, negative, random), kept);
}

// The same for any shift. A negative one multiplies, modulo the word size.
template <class Word>
CONVCHECK_INLINE constexpr Word round_shifted(Word magnitude, Int<Word> shift, Rounding mode,
                                              Flag<Word> negative, Random<Word> random,
                                              Word parity_offset = 0) {
  const Int<Word> dropped = larger(shift, Int<Word>{0});
  return drop_bits(shift_left(magnitude, dropped - shift), dropped, mode, negative, random,
                   parity_offset);
}

}  // namespace convcheck
