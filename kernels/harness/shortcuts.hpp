// What a sweep can know of a whole span from asking the oracle about its ends. A span's inputs
// have one sign, and rise or fall with their position.
#pragma once

#include "harness/spans.hpp"
#include "harness/sweep_oracle.hpp"

namespace convcheck {

// Each one costs compile time, so it is on only where it is both sound and of use.
struct Shortcuts {
  // Rounding is monotonic: one result at both ends is the result throughout. Not so for wrapping.
  bool steady = false;
  // Within a binade, if the two first inputs and the last convert exactly then all do, and their
  // codes are evenly spaced.
  bool exact = false;
  // Within a binade the oracle still rounds each input, but decodes only once.
  bool level = false;
  // See Answer.
  bool answers = false;
};

CONVCHECK_INLINE constexpr Shortcuts shortcuts_for(const Contract& contract) {
  Shortcuts shortcuts;
  shortcuts.answers = sweep_takes_answers(contract);
  if (contract.random != RandomLayout::none || shortcuts.answers) return shortcuts;
  const Conversion& conversion = contract.conversion;
  bool wraps = false;
  for (int i = 0; i < conversion.step_count; ++i) {
    const Step& step = conversion.steps[i];
    wraps = wraps || (is_integer(step.to) && step.saturation == Saturation::none);
  }
  // A scale and a result's offset keep the order, but a source's offset may change the sign.
  shortcuts.steady = !wraps && !(has_offset(contract.adjustment) && is_integer(conversion.from));
  if (adjusts(contract.adjustment)) return shortcuts;
  if (conversion.step_count > 1 || contract.lane_count > 8) return shortcuts;

  const Format& from = conversion.from;
  const Step& step = conversion.steps[0];
  const int from_bits = is_integer(from) ? width(from) : from.fraction_bits + 1;
  const int to_bits = is_integer(step.to) ? width(step.to) : step.to.fraction_bits + 1;
  shortcuts.exact = to_bits >= from_bits;
  shortcuts.level =
      wraps || (!is_integer(step.to) && to_bits < from_bits && to_bits + span_bits >= from_bits);
  return shortcuts;
}

// What is known of one lane's results from position 1 on.
template <class Word>
struct Course {
  bool steady = false;    // All have the first's ruling.
  bool straight = false;  // They are the first's, plus result_step for each position.
  bool level = false;     // The inputs are `first`, plus significand_step for each position.
  Ruling<Word> first_ruling;
  Word result_step = 0;
  Exact<Word> first;
  Word significand_step = 0;
};

template <class Word>
CONVCHECK_TARGET bool same_number(const Exact<Word>& a, const Exact<Word>& b) {
  constexpr int top = word_bits<Word> - 1;
  return !b.infinite && a.negative == b.negative &&
         a.exponent + a.leading_bit == b.exponent + b.leading_bit &&
         shift_left(a.significand, top - a.leading_bit) ==
             shift_left(b.significand, top - b.leading_bit);
}

template <class Subject, class Word>
CONVCHECK_TARGET Course<Word> survey_run(const Run<Word>& run, int lane, Operands operands) {
  constexpr const Contract& contract = Subject::contract();
  constexpr Shortcuts shortcuts = shortcuts_for(contract);
  const Format& from = contract.conversion.from;
  const Word first_code = code_at(run, 1);
  const Word last_code = code_at(run, span_length - 1);
  if constexpr (contract.domain.bounded) {
    if (!in_domain(contract, first_code) || !in_domain(contract, last_code)) return {};
  }
  Course<Word> course;
  course.first_ruling = ask_oracle<Subject>(lane, first_code, 0, operands);
  const Ruling<Word> last_ruling = ask_oracle<Subject>(lane, last_code, 0, operands);
  const Expected<Word>& at_first = course.first_ruling.expected;
  const Expected<Word>& at_last = last_ruling.expected;
  // Between two NaNs lie only NaNs, which the oracle does not tell apart.
  course.steady = shortcuts.steady && is_nan(from, first_code) == is_nan(from, last_code) &&
                  at_first.code == at_last.code && at_first.demand == at_last.demand;
  if (!course.first_ruling.is_determined || !last_ruling.is_determined) return course;
  course.straight = course.steady;

  if constexpr (shortcuts.exact || shortcuts.level) {
    const Exact<Word> first = decode(from, first_code);
    const Exact<Word> last = decode(from, last_code);
    if (first.infinite || first.nan || last.infinite || last.nan) return course;
    const Word unit = Word{1} << run.shift;
    course.level = first.exponent == last.exponent && first.leading_bit == last.leading_bit;
    course.first = first;
    course.significand_step = last.significand > first.significand ? unit : 0 - unit;
    if constexpr (shortcuts.exact) {
      const Format& to = target(contract.conversion);
      if (course.level && same_number(first, decode(to, at_first.code)) &&
          same_number(last, decode(to, at_last.code))) {
        const Word second_code = code_at(run, 2);
        const Word second = ask_oracle<Subject>(lane, second_code, 0, operands).expected.code;
        course.straight = same_number(decode(from, second_code), decode(to, second));
        course.result_step = second - at_first.code;
      }
    }
  }
  return course;
}

template <class Subject, bool Straight, class Word>
CONVCHECK_TARGET Word result_along(const Course<Word>& course, Word code, u32 position) {
  if constexpr (Straight) {
    return course.first_ruling.expected.code + (position - 1) * course.result_step;
  } else {
    constexpr const Conversion& conversion = Subject::contract().conversion;
    Exact<Word> value = course.first;
    value.infinite = value.nan = false;
    value.significand += (position - 1) * course.significand_step;
    return convert_decoded(conversion.from, conversion.steps[0], code, value, 0);
  }
}

}  // namespace convcheck
