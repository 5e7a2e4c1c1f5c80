// Which outputs are right for one lane's input. The CPU's judge and the sweep both ask here.
#pragma once

#include "harness/random_bits.hpp"

namespace convcheck {

enum class Demand {
  value,    // `code` or `other`; where one is a NaN, any NaN.
  pattern,  // The bits of `code`.
  nothing,
};

template <class Word>
struct Expected {
  Word code = 0;
  Word other = 0;  // A second right answer, or `code` again.
  Demand demand = Demand::value;
};

// A key that sorts codes by value. The zeros tie, and NaNs lie beyond the infinities.
template <class Word>
CONVCHECK_INLINE constexpr Word rank(const Format& format, Word code) {
  const Word sign = static_cast<Word>(sign_bit(format));
  if (is_integer(format) || (code & sign) == 0) return code ^ sign;
  return sign - (code ^ sign);
}

template <class Word>
CONVCHECK_INLINE constexpr bool in_domain(const Contract& contract, Word code) {
  if (!contract.domain.bounded) return true;
  const Format& from = contract.conversion.from;
  return !is_nan(from, code) &&
         rank(from, code) >= rank(from, static_cast<Word>(contract.domain.min)) &&
         rank(from, code) <= rank(from, static_cast<Word>(contract.domain.max));
}

// The result where the last step rounds away from zero.
template <class Word, bool MayChain>
CONVCHECK_INLINE constexpr Word outer_neighbour(const Conversion& conversion, Word code) {
  const Format* from = &conversion.from;
  if constexpr (MayChain) {
    for (int i = 0; i + 1 < conversion.step_count; ++i) {
      code = convert(*from, conversion.steps[i], code);
      from = &conversion.steps[i].to;
    }
  }
  Step outward = last_step(conversion);
  const bool negative =
      decode(*from, code).negative && (outward.to.is_signed || is_integer(outward.to));
  outward.rounding = negative ? Rounding::toward_negative : Rounding::toward_positive;
  return convert(*from, outward, code);
}

// Each inlined copy of the oracle costs milliseconds of compile time, even in a dead branch, so a
// sweep rules out what it can in the template's arguments.
template <class Word, bool MayChain = true, bool MayBeRandom = true>
CONVCHECK_INLINE constexpr Expected<Word> expect(const Contract& contract, int lane, Word code,
                                                 u32 random_word) {
  const Conversion& conversion = contract.conversion;
  Addend random;
  if constexpr (MayBeRandom) random = addend(contract, lane, random_word);
  const Outcome<Word> outcome = convert<Word, MayChain>(conversion, code, random.best);
  if (contract.nan != NanRule::any && is_nan(conversion.from, code)) {
    if (contract.nan == NanRule::ignore) return {outcome.code, outcome.code, Demand::nothing};
    const Word pattern = static_cast<Word>(contract.nan_pattern);
    return {pattern, pattern, Demand::pattern};
  }
  Word other = outcome.code;
  if constexpr (MayBeRandom) {
    if (contract.random == RandomLayout::opaque) {
      other = outer_neighbour<Word, MayChain>(conversion, code);
    }
    if (contract.random == RandomLayout::ptx) {
      const Word least = convert<Word, MayChain>(conversion, code, random.least).code;
      other = least != outcome.code ? least
                                    : convert<Word, MayChain>(conversion, code, random.most).code;
    }
  }
  return {outcome.code, other, outcome.lost_nan ? Demand::nothing : Demand::value};
}

// Whether `expected.code` is the only right answer.
template <class Word>
CONVCHECK_INLINE constexpr bool is_determined(const Contract& contract,
                                              const Expected<Word>& expected) {
  return expected.demand == Demand::pattern ||
         (expected.demand == Demand::value && expected.code == expected.other &&
          !is_nan(target(contract.conversion), expected.code));
}

template <class Word>
CONVCHECK_INLINE constexpr bool accepts(const Contract& contract, const Expected<Word>& expected,
                                        Word got) {
  if (expected.demand == Demand::nothing || got == expected.code || got == expected.other) {
    return true;
  }
  const Format& to = target(contract.conversion);
  return expected.demand == Demand::value && is_nan(to, got) &&
         (is_nan(to, expected.code) || is_nan(to, expected.other));
}

CONVCHECK_INLINE constexpr u64 mix(u64 bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15ULL;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9ULL;
  return bits ^ bits >> 32;
}

// What a wrong or unjudged output adds to a row's digest. Stored ledgers depend on it.
CONVCHECK_INLINE constexpr u64 digest_term(u64 in, int lane, u64 out) {
  return mix((in * 129 + static_cast<u64>(lane) + 1) * 0xd6e8feb86659fd93ULL + out);
}

}  // namespace convcheck
