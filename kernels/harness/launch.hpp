// What the runner and a compiled module exchange. Every entry point takes one Launch.
#pragma once

#include "harness/expectation.hpp"
#include "harness/fields.hpp"

namespace convcheck {

// A range of spans whose calls lie in device memory, as harness/span_arrays.hpp says.
struct SpanArrays {
  u32 first_span = 0;
  u32* results = nullptr;
  u32* sources = nullptr;
  u32* random_words = nullptr;
  const u32* sources_after = nullptr;  // As the subject reports them, or else `sources`.
};

// What a `sweep` entry point does. One kernel compiles sooner than three, and the audit then tests
// the very copy of the oracle that the check calls.
enum class SweepTask {
  check,
  emit,  // Converts again and leaves each call's `dst`, for count_errors to read.
  audit,
};

struct Launch {
  const u32* in = nullptr;
  u32* out = nullptr;   // Zeroed beforehand.
  u32* room = nullptr;  // guarded_words(dst_words) for each thread, aligned as a Guarded.
  u32 count = 0;        // Of calls, or of spans.
  u32 poison = 0;
  // Both are always zero, which a compiler cannot know. The subject's input and the checker's copy
  // of it each depend on one, so the compiler can neither fold the input nor see that the two are
  // equal.
  u64 subject_zero = 0;
  u32 checker_zero = 0;
  SweepTask task = SweepTask::check;
  SpanArrays arrays;
};

// The threads in each block of the harness's launches on a GPU.
inline constexpr u32 harness_block_threads = 256;

inline constexpr int guard_words = 8;

CONVCHECK_INLINE constexpr int guarded_words(int words) {
  return (words + guard_words - 1) / guard_words * guard_words + 2 * guard_words;
}

// A call's operands are `src`, then `rbits`, then the run-time operands.
CONVCHECK_INLINE constexpr int operand_words(const Contract& contract) {
  return contract.src_words + contract.random_words + run_time_words(contract);
}

// Whether its calls have no random bits and no run-time operands.
CONVCHECK_INLINE constexpr bool takes_source_alone(const Contract& contract) {
  return operand_words(contract) == contract.src_words;
}

CONVCHECK_INLINE constexpr u32 random_word(const Contract& contract, const u32* operands,
                                           int lane) {
  if (contract.random_words == 0) return 0;
  return operands[contract.src_words + contract.lanes[lane].random_word];
}

// `apply` runs each call over the poison and over its complement. Each run leaves a record:
// `dst`, the operands afterwards, and a word that is not zero if a guard changed.
inline constexpr int runs_per_call = 2;

CONVCHECK_INLINE constexpr int record_words(const Contract& contract) {
  return contract.dst_words + operand_words(contract) + 1;
}

// An audit writes out what the sweep's copy of the oracle expects of one lane of each call, for the
// CPU to compare with its own.
inline constexpr int audit_words = 5;

CONVCHECK_INLINE constexpr int audited_lane(const Contract& contract, const u32* operands) {
  return static_cast<int>((operands[0] * 0x9e3779b1U >> 16) %
                          static_cast<u32>(contract.lane_count));
}

template <class Word>
CONVCHECK_INLINE constexpr void write_audit(const Expected<Word>& expected, u32* words) {
  write_field(words, 0, 64, expected.code);
  write_field(words, 64, 64, expected.other);
  words[4] = static_cast<u32>(expected.demand);
}

// What is expected of one input, where there are no random bits. A `whole_register` sweep has no
// oracle of its own. The CPU gives it a table of these, one for each source code under each setting
// of the run-time operands.
struct alignas(16) Answer {
  u64 code = 0;
  u32 is_only_answer = 0;
  Demand demand = Demand::value;
};

template <class Word>
CONVCHECK_INLINE constexpr Expected<Word> expected_by(const Answer& answer) {
  return {static_cast<Word>(answer.code), static_cast<Word>(answer.code), answer.demand};
}

// How often a sweep saw one kind of fault, and the first and last call, by index, that showed it.
// Both are stored so that zero means none, and a maximum merges them.
struct FaultCount {
  u64 count = 0;
  u64 inverted_first = 0;
  u64 after_last = 0;
};

struct Tally {
  u64 calls = 0;
  u64 excluded = 0;
  u64 digest = 0;
  u64 wrong_results = 0;  // The part of `digest` that wrong results gave.
  FaultCount mismatches;
  FaultCount clobbers;
  FaultCount overruns;
  FaultCount unreproduced;  // Spans that the fast loop flagged and the careful one did not.
};

// The input of convcheck_compare_periods: an array that should hold `count` equal parts, its
// periods.
struct Periods {
  const unsigned char* first = nullptr;
  u64 bytes = 0;  // Of each.
  u64 count = 0;
};

// `sweep` spreads its sums over this many tallies, so that threads seldom meet.
inline constexpr int tally_slots = 64;

}  // namespace convcheck
