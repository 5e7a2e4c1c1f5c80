// What a sweep can know of a whole span from asking the oracle about its ends. A span's inputs
// have one sign, and rise or fall with their position.
#pragma once

#include "harness/spans.hpp"
#include "harness/sweep_oracle.hpp"

namespace convcheck {

// The ways in which a sweep may spare the oracle some work. The subject still converts every input.
// Each costs compile time, so it is on only where it is both sound and of use.
struct Shortcuts {
  // Rounding is monotonic: one result at both ends is the result throughout. Not so for wrapping.
  bool constant = false;
  // Within a binade, if the two first inputs and the last convert exactly then all do, and their
  // codes are evenly spaced.
  bool linear = false;
  // Within a binade the oracle still rounds each input, but decodes only once.
  bool same_binade = false;
  // The expected results come from a table of Answers.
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
  shortcuts.constant = !wraps && !(has_offset(contract.adjustment) && is_integer(conversion.from));
  if (adjusts(contract.adjustment)) return shortcuts;
  if (conversion.step_count > 1 || contract.lane_count > 8) return shortcuts;

  const Format& from = conversion.from;
  const Step& step = conversion.steps[0];
  const int from_bits = is_integer(from) ? width(from) : from.fraction_bits + 1;
  const int to_bits = is_integer(step.to) ? width(step.to) : step.to.fraction_bits + 1;
  shortcuts.linear = to_bits >= from_bits;
  shortcuts.same_binade =
      wraps || (!is_integer(step.to) && to_bits < from_bits && to_bits + span_bits >= from_bits);
  return shortcuts;
}

// How one lane's right results go on over a span, from position 1.
template <class Word>
struct SpanTrend {
  bool constant = false;  // Every position has `first_answer`.
  bool linear = false;    // The result's code grows by `result_step` at each position.
  // The inputs share an exponent: they are `first`, plus `significand_step` for each position.
  bool same_binade = false;
  OracleAnswer<Word> first_answer;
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
CONVCHECK_TARGET SpanTrend<Word> find_trend(const Run<Word>& run, int lane, Operands operands) {
  constexpr const Contract& contract = Subject::contract();
  constexpr Shortcuts shortcuts = shortcuts_for(contract);
  const Format& from = contract.conversion.from;
  const Word first_code = code_at(run, 1);
  const Word last_code = code_at(run, span_length - 1);
  if constexpr (contract.domain.bounded) {
    if (!in_domain(contract, first_code) || !in_domain(contract, last_code)) return {};
  }
  SpanTrend<Word> trend;
  trend.first_answer = ask_oracle<Subject>(lane, first_code, 0, operands);
  const OracleAnswer<Word> last_answer = ask_oracle<Subject>(lane, last_code, 0, operands);
  const Expected<Word>& at_first = trend.first_answer.expected;
  const Expected<Word>& at_last = last_answer.expected;
  // Between two NaNs lie only NaNs, which the oracle does not tell apart.
  trend.constant = shortcuts.constant && is_nan(from, first_code) == is_nan(from, last_code) &&
                   at_first.code == at_last.code && at_first.demand == at_last.demand;
  if (!trend.first_answer.is_determined || !last_answer.is_determined) return trend;
  trend.linear = trend.constant;

  if constexpr (shortcuts.linear || shortcuts.same_binade) {
    const Exact<Word> first = decode(from, first_code);
    const Exact<Word> last = decode(from, last_code);
    if (first.infinite || first.nan || last.infinite || last.nan) return trend;
    const Word unit = Word{1} << run.shift;
    trend.same_binade = first.exponent == last.exponent && first.leading_bit == last.leading_bit;
    trend.first = first;
    trend.significand_step = last.significand > first.significand ? unit : 0 - unit;
    if constexpr (shortcuts.linear) {
      const Format& to = target(contract.conversion);
      if (trend.same_binade && same_number(first, decode(to, at_first.code)) &&
          same_number(last, decode(to, at_last.code))) {
        const Word second_code = code_at(run, 2);
        const Word second = ask_oracle<Subject>(lane, second_code, 0, operands).expected.code;
        trend.linear = same_number(decode(from, second_code), decode(to, second));
        trend.result_step = second - at_first.code;
      }
    }
  }
  return trend;
}

template <class Subject, bool Linear, class Word>
CONVCHECK_TARGET Word result_along(const SpanTrend<Word>& trend, Word code, u32 position) {
  if constexpr (Linear) {
    return trend.first_answer.expected.code + (position - 1) * trend.result_step;
  } else {
    constexpr const Conversion& conversion = Subject::contract().conversion;
    Exact<Word> value = trend.first;
    value.infinite = value.nan = false;
    value.significand += (position - 1) * trend.significand_step;
    return convert_decoded(conversion.from, conversion.steps[0], code, value, 0);
  }
}

}  // namespace convcheck
