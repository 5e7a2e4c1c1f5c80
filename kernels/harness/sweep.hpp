// The sweep: one kernel makes the inputs, converts them and compares, all in registers. It is only
// a filter: it counts faults and points at some, and the CPU then reproduces those. A fast loop
// only says whether a whole span is right. The careful loop judges call by call; it takes any span
// that a fast loop flags, or that has no shortcut.
#pragma once

#include "harness/apply.hpp"
#include "harness/shortcuts.hpp"
#include "harness/span_arrays.hpp"
#include "harness/span_runner.hpp"
#include "harness/tally.hpp"

namespace convcheck {

template <class Subject>
class Sweeper {
 public:
  CONVCHECK_TARGET Sweeper(const Launch& launch, u32 span, Tally& tally)
      : runner_(launch, span),
        emits_(!works_on_arrays<Subject> && launch.task == SweepTask::emit),
        answers_(reinterpret_cast<const Answer*>(launch.in)),
        first_index_(u64{span} << span_bits),
        zero_(static_cast<u32>(launch.checker_zero)),
        tally_(tally) {}

  CONVCHECK_TARGET void check_span() {
    if constexpr (has_domain && !is_whole_register) {
      if (is_outside_domain()) {
        tally_.excluded += span_length;
        return;
      }
    }
    if constexpr (shortcuts.answers) {
      const auto span = static_cast<u32>(first_index_ >> span_bits);
      answers_ += setting_of_span(Subject::contract(), span) << lane_bits;
      look_up_fixed_lanes();
    }
    // Not a member: a host compiler takes the subject to write anywhere in this object.
    SpanTrend<Word> trends[lanes];
    // Position 0 is where ties and exact values lie, so the fast loops leave it to the careful one.
    const Verdict rest = emits_ ? Verdict::not_tried : check_rest_fast(trends);
    const u64 faults_before = fault_count();
    u32 end = rest == Verdict::holds ? 1 : span_length;
    // The careful loop does all this too, but a CPU needs loops that it can vectorise.
    [[maybe_unused]] u32 results[on_host ? span_length * Call::dst_words : 1];
    bool has_results = false;
    if constexpr (on_host) {
      if ((emits_ || (uses_trends && rest == Verdict::flagged)) && is_inside_domain()) {
        has_results = convert_span(results);
        if (emits_) return void(memcpy(runner_.first_result(), results, sizeof results));
        if (has_results) end = 1;
      }
    }
    for (u32 step = 0; step < end; ++step) check_call(step, trends);
    if constexpr (on_host && uses_trends) {
      if (has_results) count_rest(trends, results);
    }
    if (rest == Verdict::flagged && fault_count() == faults_before)
      note(tally_.unreproduced, first_index_);
  }

 private:
  using Call = Frame<Subject>;
  using Word = SweepWord<Subject>;
  using Observation = typename SpanRunner<Subject, Word>::Observation;
  enum class Verdict { not_tried, holds, flagged };

  static constexpr int lanes = Subject::contract().lane_count;
  static constexpr int result_bits = width(target(Subject::contract().conversion));
  static constexpr bool has_domain = Subject::contract().domain.bounded;
  static constexpr bool is_whole_register =
      sweep_kind(Subject::contract()) == SweepKind::whole_register;
  static constexpr Shortcuts shortcuts = shortcuts_for(Subject::contract());
  static constexpr bool uses_trends =
      shortcuts.constant || shortcuts.linear || shortcuts.same_binade;
  // A fast loop runs 3 * 11 * 31 times. One that reads memory needs many loads under way.
  static constexpr int hot_unroll = works_on_arrays<Subject> && lanes == 1 ? 11 : 3;
  static constexpr int lane_bits = width(Subject::contract().conversion.from);

  CONVCHECK_TARGET u64 fault_count() const {
    return tally_.mismatches.count + tally_.clobbers.count + tally_.overruns.count;
  }

  CONVCHECK_TARGET bool is_outside_domain() const {
    bool outside = true;
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane)
      outside = outside && convcheck::is_outside_domain(Subject::contract(), runner_.run_of(lane));
    return outside;
  }

  CONVCHECK_TARGET bool is_inside_domain() const {
    bool inside = !has_domain || !is_whole_register;
    for (int lane = 0; has_domain && lane < lanes; ++lane)
      inside = inside && convcheck::is_inside_domain(Subject::contract(), runner_.run_of(lane));
    return inside;
  }

  // False if a call changed its operands or a guard.
  CONVCHECK_TARGET bool convert_span(u32* results) {
    u32 changed_bits = 0;
    runner_.fence();
    for (u32 step = 0; step < span_length; ++step) {
      Observation seen;
      runner_.template observe<false, false>(step, seen);
      changed_bits |= seen.changed_operand_bits;
      CONVCHECK_UNROLL
      for (int i = 0; i < Call::dst_words; ++i) results[step * Call::dst_words + i] = seen.dst[i];
    }
    runner_.fence();
    return !runner_.guards_were_damaged() && changed_bits == 0;
  }

  // Counts the wrong results from step 1 on, in a span that a fast loop has flagged.
  CONVCHECK_TARGET void count_rest(const SpanTrend<Word>* trends, const u32* results) {
    unsigned char is_wrong[span_length] = {};
    u64 digest = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const SpanTrend<Word> trend = trends[lane];
      const Run<Word> run = runner_.run_of(lane);
      Word want[span_length];
      if (trend.linear) {
        for (u32 position = 0; position < span_length; ++position)
          want[position] = result_along<Subject, true>(trend, Word{0}, position);
      } else if constexpr (shortcuts.same_binade) {
        for (u32 position = 0; position < span_length; ++position)
          want[position] = result_along<Subject, false>(trend, code_at(run, position), position);
      }
      for (u32 step = 1; step < span_length; ++step) {
        const u32 position = lane_position(lane, step);
        const Word got = result_of(results + step * Call::dst_words, lane);
        if (got == want[position]) continue;
        is_wrong[step] = 1;
        digest += digest_term(code_at(run, position), lane, got);
      }
    }
    u32 count = 0;
    for (const unsigned char wrong : is_wrong) count += wrong;
    tally_.calls += span_length - 1;
    tally_.digest += digest;
    tally_.wrong_results += digest;
    if (count == 0) return;
    u32 first = 1;
    u32 last = span_length - 1;
    while (is_wrong[first] == 0) ++first;
    while (is_wrong[last] == 0) --last;
    note(tally_.mismatches, first_index_ | first);
    tally_.mismatches.count += count - 1;
    tally_.mismatches.after_last = (first_index_ | last) + 1;
  }

  CONVCHECK_TARGET Verdict check_rest_fast(SpanTrend<Word>* trends) {
    if constexpr (uses_trends) {
      bool linear = true;
      bool same_binade = true;
      CONVCHECK_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        trends[lane] = find_trend<Subject>(runner_.run_of(lane), lane, runner_.operands());
        linear = linear && trends[lane].linear;
        same_binade = same_binade && trends[lane].same_binade;
      }
      if (linear) return compare_rest<true>(trends);
      if constexpr (shortcuts.same_binade) {
        if (same_binade) return compare_rest<false>(trends);
      }
    }
    // A GPU needs no such loop: guards that nothing writes cost nothing there.
    if constexpr (shortcuts.answers && on_host && !has_domain) {
      if (span_has_only_answers()) return compare_rest_with_answers();
    }
    return Verdict::not_tried;
  }

  struct Differences {
    u32 wrong_bits[Call::dst_words] = {};
    u32 changed_bits = 0;
    u32 calls = 0;
  };

  // The fast loops. The subject converts every input; only the oracle saves work.
  template <bool Linear, u32 First, u32 End>
  CONVCHECK_TARGET void compare_steps(const SpanTrend<Word>* trends, Differences& sum) {
    u32 step = First;
    CONVCHECK_UNROLL_HOT
    for (; step < End; ++step) {
      Observation seen;
      runner_.template observe<false, !on_host>(step, seen);
      sum.changed_bits |= seen.changed_operand_bits;
      u32 want[Call::dst_words] = {};
      CONVCHECK_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        const Word result = result_along<Subject, Linear>(trends[lane], seen.codes[lane],
                                                          lane_position(lane, step));
        write_field(want, Subject::contract().lanes[lane].dst_at, result_bits, result);
      }
      CONVCHECK_UNROLL
      for (int i = 0; i < Call::dst_words; ++i) sum.wrong_bits[i] |= seen.dst[i] ^ want[i];
    }
    sum.calls += step - First;
  }

  template <bool Linear>
  CONVCHECK_TARGET Verdict compare_rest(const SpanTrend<Word>* trends) {
    Differences sum;
    if constexpr (on_host) {
      // At -O2, GCC vectorises only a loop of round length.
      runner_.fence();
      compare_steps<Linear, 1, 16>(trends, sum);
      compare_steps<Linear, 16, span_length>(trends, sum);
      runner_.fence();
    } else {
      compare_steps<Linear, 1, span_length>(trends, sum);
    }
    bool flagged = runner_.guards_were_damaged() || sum.changed_bits != 0;
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      flagged = flagged || result_of(sum.wrong_bits, lane) != 0;
    }
    if (flagged) return Verdict::flagged;
    tally_.calls += sum.calls;
    return Verdict::holds;
  }

  // A mask that no compiler can drop. One that wrongly takes the bits beside a lane to be zero
  // would let them into the comparison, and the judge, which masks them, would then disagree.
  CONVCHECK_TARGET u32 kept_mask(u32 mask) const { return on_host ? mask : mask ^ zero_; }

  CONVCHECK_TARGET Word result_of(const u32* dst, int lane) const {
    auto result =
        static_cast<Word>(read_field(dst, Subject::contract().lanes[lane].dst_at, result_bits));
    if constexpr (result_bits < 32) result &= kept_mask((1U << result_bits) - 1);
    return result;
  }

  static CONVCHECK_TARGET constexpr bool is_fixed(int lane) {
    return lane * lane_bits >= span_bits;
  }

  // Of a whole register, only the lowest lanes change within a span.
  CONVCHECK_TARGET void look_up_fixed_lanes() {
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      if (!is_fixed(lane)) continue;
      const Word code = lane_code(Subject::contract(), runner_.run_of(lane), lane, 0);
      fixed_lanes_have_one_answer_ &= look_up(lane, code, fixed_answers_);
    }
  }

  CONVCHECK_TARGET bool look_up(int lane, Word code, u32* want) const {
    const Answer answer = answers_[code];
    write_field(want, Subject::contract().lanes[lane].dst_at, result_bits, answer.code);
    return answer.is_only_answer != 0;
  }

  CONVCHECK_TARGET bool gave_the_answers(const Observation& seen) const {
    u32 want[Call::dst_words];
    CONVCHECK_UNROLL
    for (int i = 0; i < Call::dst_words; ++i) want[i] = fixed_answers_[i];
    bool only_answers = fixed_lanes_have_one_answer_;
    u32 lane_mask[Call::dst_words] = {};
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      if (!is_fixed(lane)) only_answers &= look_up(lane, seen.codes[lane], want);
      write_field(lane_mask, Subject::contract().lanes[lane].dst_at, result_bits, ~0ULL);
    }
    u32 wrong_bits = 0;
    CONVCHECK_UNROLL
    for (int i = 0; i < Call::dst_words; ++i)
      wrong_bits |= (seen.dst[i] ^ want[i]) & kept_mask(lane_mask[i]);
    return only_answers && wrong_bits == 0;
  }

  // Whether each input of the span has exactly one right result. It is asked before the subject
  // runs, so that none of its results is ever discarded unjudged.
  CONVCHECK_TARGET bool span_has_only_answers() const {
    for (int lane = 0; lane < lanes && !is_fixed(lane); ++lane) {
      for (u32 step = 1; step < span_length; ++step) {
        const Word code = lane_code(Subject::contract(), runner_.run_of(lane), lane, step);
        if (answers_[code].is_only_answer == 0) return false;
      }
    }
    return fixed_lanes_have_one_answer_;
  }

  CONVCHECK_TARGET Verdict compare_rest_with_answers() {
    bool holds = true;
    u32 calls = 0;
    runner_.fence();
    for (u32 step = 1; step < span_length; ++step, ++calls) {
      Observation seen;
      runner_.template observe<false, false>(step, seen);
      holds &= gave_the_answers(seen) & (seen.changed_operand_bits == 0);
    }
    runner_.fence();
    if (!holds || runner_.guards_were_damaged()) return Verdict::flagged;
    tally_.calls += calls;
    return Verdict::holds;
  }

  // The careful loop's body.
  CONVCHECK_TARGET void check_call(u32 step, const SpanTrend<Word>* trends) {
    Observation seen;
    if (!runner_.template observe<has_domain>(step, seen)) {
      ++tally_.excluded;
      return;
    }
    ++tally_.calls;
    if (emits_) return runner_.store_result(step, seen);
    bool matches_table = false;
    if constexpr (shortcuts.answers) matches_table = gave_the_answers(seen);
    if (!matches_table && has_wrong_lane(step, seen, trends))
      note(tally_.mismatches, first_index_ | step);
    if (seen.changed_operand_bits != 0) note(tally_.clobbers, first_index_ | step);
    if (runner_.guards_were_damaged()) note(tally_.overruns, first_index_ | step);
  }

  CONVCHECK_TARGET OracleAnswer<Word> oracle_answer_for(u32 step, int lane, const Observation& seen,
                                                        const SpanTrend<Word>& trend) const {
    const Word code = seen.codes[lane];
    if constexpr (shortcuts.answers) {
      const Answer answer = answers_[code];
      return {expected_by<Word>(answer), answer.is_only_answer != 0};
    } else if constexpr (uses_trends) {
      if (step != 0 && trend.constant) return trend.first_answer;
      return ask_oracle<Subject>(lane, code, 0, runner_.operands());
    } else {
      const u32 random = random_word(Subject::contract(), seen.operands, lane);
      // With no fast loop this is the hot one, and worth a few inlined copies.
      if constexpr (lanes <= 8) {
        return ask_oracle_inline<Subject>(lane, code, random, runner_.operands());
      } else {
        return ask_oracle<Subject>(lane, code, random, runner_.operands());
      }
    }
  }

  // Also adds wrong and unjudged results to the digest.
  CONVCHECK_TARGET bool has_wrong_lane(u32 step, const Observation& seen,
                                       const SpanTrend<Word>* trends) {
    bool wrong = false;
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      const OracleAnswer<Word> answer = oracle_answer_for(step, lane, seen, trends[lane]);
      const Word got = result_of(seen.dst, lane);
      if (got == answer.expected.code && answer.is_determined) continue;
      const u64 term = digest_term(seen.codes[lane], lane, got);
      tally_.digest += term;
      if (accepts<Subject::contract().free_zero_sign>(Subject::contract(), answer.expected, got))
        continue;
      tally_.wrong_results += term;
      wrong = true;
    }
    return wrong;
  }

  SpanRunner<Subject, Word> runner_;
  bool emits_;
  const Answer* answers_;

  u32 fixed_answers_[Call::dst_words] = {};
  bool fixed_lanes_have_one_answer_ = true;
  u64 first_index_;
  u32 zero_;
  Tally& tally_;
};

template <class Subject>
CONVCHECK_SWEEPING void sweep(const Launch& launch, u32 thread, u32 threads) {
  if constexpr (!sweep_takes_answers(Subject::contract())) {
    if (launch.task == SweepTask::audit) return audit<Subject>(launch, thread, threads);
  }
  Tally own;
  for (u32 span = thread; span < launch.count; span += threads) {
    Sweeper<Subject>(launch, launch.arrays.first_span + span, own).check_span();
  }
  publish(reinterpret_cast<Tally*>(launch.out)[thread / 32 % tally_slots], own);
}

}  // namespace convcheck
