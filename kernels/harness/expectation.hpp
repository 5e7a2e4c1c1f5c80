// Which outputs are right for one lane's input. The CPU's judge and the sweep both ask here.
#pragma once

#include "harness/operands.hpp"
#include "harness/random_bits.hpp"

// A module inlines these, to fold its contract into them. The tool needs only one copy.
#ifdef CONVCHECK_MODULE
#define CONVCHECK_SELDOM CONVCHECK_INLINE
#else
#define CONVCHECK_SELDOM __attribute__((noinline))
#endif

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

// The step that rounds this value away from zero.
CONVCHECK_INLINE constexpr Step outward(Step step, bool negative) {
  negative = negative && (step.to.is_signed || is_integer(step.to));
  step.rounding = negative ? Rounding::toward_negative : Rounding::toward_positive;
  return step;
}

// One input of a plain conversion, and the results that its last step may give.
template <class Word, bool MayChain>
struct PlainInput {
  const Conversion& conversion;
  Word code;

  CONVCHECK_INLINE constexpr Outcome<Word> rounded(u32 random) const {
    return convert<Word, MayChain>(conversion, code, random);
  }

  CONVCHECK_INLINE constexpr Word outer_neighbour() const {
    const Format* from = &conversion.from;
    Word last = code;
    if constexpr (MayChain) {
      for (int i = 0; i + 1 < conversion.step_count; ++i) {
        last = convert(*from, conversion.steps[i], last);
        from = &conversion.steps[i].to;
      }
    }
    return convert(*from, outward(last_step(conversion), decode(*from, last).negative), last);
  }
};

// The same under an Adjustment.
template <class Word>
struct AdjustedInput {
  const Step& step;
  Pending pending;

  CONVCHECK_SELDOM constexpr Outcome<Word> rounded(u32 random) const {
    const Outcome<u64> outcome = finish(pending, step, random);
    return {static_cast<Word>(outcome.code), outcome.lost_nan};
  }

  CONVCHECK_INLINE constexpr Word outer_neighbour() const {
    return AdjustedInput{outward(step, pending.value.negative), pending}.rounded(0).code;
  }
};

template <class Word, bool MayBeRandom, class Input>
CONVCHECK_INLINE constexpr Expected<Word> expect_of(const Input& input, const Contract& contract,
                                                    int lane, Word code, u32 random_word) {
  Addend random;
  if constexpr (MayBeRandom) random = addend(contract, lane, random_word);
  const Outcome<Word> outcome = input.rounded(random.best);
  if (contract.nan != NanRule::any && is_nan(contract.conversion.from, code)) {
    if (contract.nan == NanRule::ignore) return {outcome.code, outcome.code, Demand::nothing};
    const Word pattern = static_cast<Word>(contract.nan_pattern);
    return {pattern, pattern, Demand::pattern};
  }
  Word other = outcome.code;
  if constexpr (MayBeRandom) {
    if (contract.random == RandomLayout::opaque) other = input.outer_neighbour();
    if (contract.random == RandomLayout::ptx) {
      const Word least = input.rounded(random.least).code;
      other = least != outcome.code ? least : input.rounded(random.most).code;
    }
  }
  return {outcome.code, other, outcome.lost_nan ? Demand::nothing : Demand::value};
}

template <class Word, bool MayChain = true>
CONVCHECK_SELDOM constexpr AdjustedInput<Word> adjusted_input(const Contract& contract, Word code,
                                                              Operands operands) {
  return {last_step(contract.conversion),
          before_last_step<MayChain>(contract.conversion, contract.adjustment, code, operands)};
}

// Each inlined copy of the oracle costs milliseconds of compile time, even in a dead branch, so a
// sweep rules out what it can in the template's arguments.
template <class Word, bool MayChain = true, bool MayBeRandom = true, bool MayAdjust = true>
CONVCHECK_INLINE constexpr Expected<Word> expect(const Contract& contract, int lane, Word code,
                                                 u32 random_word, Operands operands = {}) {
  if constexpr (MayAdjust) {
    if (adjusts(contract.adjustment)) {
      return expect_of<Word, MayBeRandom>(adjusted_input<Word, MayChain>(contract, code, operands),
                                          contract, lane, code, random_word);
    }
  }
  return expect_of<Word, MayBeRandom>(PlainInput<Word, MayChain>{contract.conversion, code},
                                      contract, lane, code, random_word);
}

// Whether the code is a zero, and the contract allows the other zero too.
template <class Word>
CONVCHECK_INLINE constexpr bool is_free_zero(const Contract& contract, Word code) {
  return contract.free_zero_sign &&
         (code & static_cast<Word>(magnitude_mask(target(contract.conversion)))) == 0;
}

// Whether `expected.code` is the only right answer.
template <class Word>
CONVCHECK_INLINE constexpr bool is_determined(const Contract& contract,
                                              const Expected<Word>& expected) {
  return expected.demand == Demand::pattern ||
         (expected.demand == Demand::value && expected.code == expected.other &&
          !is_nan(target(contract.conversion), expected.code) &&
          !is_free_zero(contract, expected.code));
}

template <bool MayFreeZeros = true, class Word>
CONVCHECK_INLINE constexpr bool accepts(const Contract& contract, const Expected<Word>& expected,
                                        Word got) {
  if (expected.demand == Demand::nothing || got == expected.code || got == expected.other) {
    return true;
  }
  const Format& to = target(contract.conversion);
  if (expected.demand != Demand::value) return false;
  if constexpr (MayFreeZeros) {
    if (is_free_zero(contract, got)) {
      return is_free_zero(contract, expected.code) || is_free_zero(contract, expected.other);
    }
  }
  return is_nan(to, got) && (is_nan(to, expected.code) || is_nan(to, expected.other));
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
