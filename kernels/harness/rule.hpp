// A hypothesis about what a faulty subject really does, as plain data. It has no rounding of its
// own: every result comes from the oracle, under a contract that differs a little from the case's.
#pragma once

#include "harness/expectation.hpp"

namespace convcheck {

// One way to convert a value. It predicts nothing for numbers outside its contract's domain.
struct Variant {
  Contract contract;
  bool zero_loses_sign = false;       // A zero input gives +0.
  bool underflow_loses_sign = false;  // So does any other input whose result is a zero.
  bool nan_keeps_sign = false;        // The contract's NaN pattern takes the input's sign.
};

struct LaneRule {
  int source = 0;   // The lane whose input it converts.
  int variant = 0;  // Index into Rule::variants.
  // For sign extension in packing: the sign bits of lower lanes, in the same 64 bits of `dst`, any
  // of which sets this lane's result to all ones.
  u64 covering_signs = 0;
};

inline constexpr int most_variants = 2;

struct Rule {
  Variant variants[most_variants];
  LaneRule lanes[max_lanes];
};

// A plain contract has no random bits and no adjustment, and takes far less time to compile.
template <class Word, bool IsPlain>
CONVCHECK_INLINE constexpr Expected<u64> predict(const Variant& variant, int lane, Word code,
                                                 u32 random_word, Operands operands) {
  const Contract& contract = variant.contract;
  const Format& from = contract.conversion.from;
  const bool nan = is_nan(from, code);
  if (!nan && !in_domain(contract, code)) return {0, 0, Demand::nothing};
  const Expected<Word> plain =
      expect<Word, true, !IsPlain, !IsPlain>(contract, lane, code, random_word, operands);
  Expected<u64> result{plain.code, plain.other, plain.demand};
  if (nan ? variant.nan_keeps_sign : variant.zero_loses_sign || variant.underflow_loses_sign) {
    const u64 sign = sign_bit(target(contract.conversion));
    const bool is_zero = (code & magnitude_mask(from)) == 0;
    if (nan) {
      result.other = result.code |= (code & sign_bit(from)) != 0 ? sign : 0;
    } else if (is_zero ? variant.zero_loses_sign : variant.underflow_loses_sign) {
      if (result.code == sign) result.code = 0;
      if (result.other == sign) result.other = 0;
    }
  }
  return result;
}

}  // namespace convcheck
