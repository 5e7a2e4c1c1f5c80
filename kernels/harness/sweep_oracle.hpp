// A sweep's own copy of the oracle, with its subject's contract folded in.
#pragma once

#include "harness/target.hpp"

namespace convcheck {

template <bool Narrow>
struct WordChoice {
  using Type = u64;
};

template <>
struct WordChoice<true> {
  using Type = u32;
};

template <class Subject>
using SweepWord = typename WordChoice<fits_32_bits(Subject::contract().conversion)>::Type;

template <class Word>
struct OracleAnswer {
  Expected<Word> expected;
  bool is_determined = false;  // `expected.code` is the only right result.
};

// Use it sparingly: each inlined copy takes longer to compile than a whole sweep takes to run.
template <class Subject, class Word = SweepWord<Subject>>
CONVCHECK_TARGET OracleAnswer<Word> ask_oracle_inline(int lane, Word code, u32 random,
                                                      Operands operands) {
  constexpr const Contract& contract = Subject::contract();
  const Expected<Word> expected =
      expect<Word, (contract.conversion.step_count > 1), (contract.random_words > 0),
             adjusts(contract.adjustment)>(contract, lane, code, random, operands);
  return {expected, is_determined(contract, expected)};
}

template <class Subject, class Word = SweepWord<Subject>>
CONVCHECK_OUT_OF_LINE OracleAnswer<Word> ask_oracle(int lane, Word code, u32 random,
                                                    Operands operands) {
  return ask_oracle_inline<Subject>(lane, code, random, operands);
}

template <class Subject>
CONVCHECK_TARGET void audit(const Launch& launch, u32 thread, u32 threads) {
  constexpr const Contract& contract = Subject::contract();
  constexpr int words = operand_words(contract);
  constexpr int bits = width(contract.conversion.from);
  for (u32 call = thread; call < launch.count; call += threads) {
    const u32* operands = launch.in + u64{call} * words;
    const int lane = audited_lane(contract, operands);
    const auto code =
        static_cast<SweepWord<Subject>>(read_field(operands, contract.lanes[lane].src_at, bits));
    write_audit(ask_oracle<Subject>(lane, code, random_word(contract, operands, lane),
                                    read_operands(contract, operands))
                    .expected,
                launch.out + u64{call} * audit_words);
  }
}

}  // namespace convcheck
