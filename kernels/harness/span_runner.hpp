// Runs a subject on the calls of one span. The checker and the subject each get their own copy of
// the inputs, made from separate run-time arguments.
#pragma once

#include "harness/pieces.hpp"
#include "harness/span_arrays.hpp"

namespace convcheck {

template <class Subject, class Word>
class SpanRunner {
 public:
  using Call = Frame<Subject>;
  static constexpr int lanes = Subject::contract().lane_count;

  struct Observation {
    Word codes[lanes];
    u32 operands[Call::operands];
    u32 dst[Call::dst_words];
    u32 changed_operand_bits;
  };

  CONVCHECK_TARGET SpanRunner(const Launch& launch, u32 span)
      : arrays_(launch, span),
        span_(span),
        poison_(span % 2 == 0 ? launch.poison : ~launch.poison) {
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      runs_[lane] =
          lane_run<Word, is_directed>(Subject::contract(), span + launch.checker_zero, lane);
      subject_runs_[lane] = runs_[lane];
      subject_runs_[lane].base ^= static_cast<Word>(launch.subject_zero);
    }
    if constexpr (run_time_words(Subject::contract()) > 0) {
      operands_ = setting(Subject::contract(), setting_of_span(Subject::contract(), span));
      const auto zero = static_cast<u32>(launch.subject_zero);
      subject_operands_ = {operands_.scale ^ zero, operands_.zero_point ^ static_cast<int>(zero)};
    }
    frame_.set_guards(dst_, poison_);
  }

  CONVCHECK_TARGET Operands operands() const { return operands_; }

  CONVCHECK_TARGET const Run<Word>& run_of(int lane) const { return runs_[lane]; }

  // False if the domain leaves the call out.
  template <bool MindDomain, bool Fenced = true>
  CONVCHECK_TARGET bool observe(u32 step, Observation& seen) {
    if (!make_operands<MindDomain>(runs_, step, seen.codes, seen.operands)) return false;
    if constexpr (works_on_arrays<Subject>) {
      seen.changed_operand_bits = arrays_.load<Subject>(step, seen.operands, seen.dst);
    } else {
      call_subject<MindDomain, Fenced>(step, seen);
    }
    return true;
  }

  // A call that the domain leaves out still has its place in an array, with an input from inside.
  CONVCHECK_TARGET void store_operands(u32 step) const {
    Word codes[lanes];
    u32 operands[Call::operands];
    if (!make_operands<Subject::contract().domain.bounded>(runs_, step, codes, operands)) {
      pack_operands(Subject::contract(), codes, 0, operands);
    }
    arrays_.store<Subject>(step, operands);
  }

  CONVCHECK_TARGET void store_result(u32 step, const Observation& seen) const {
    arrays_.store_result<32 * Call::dst_words>(step, seen.dst);
  }

  // Of a span whose results lie side by side.
  CONVCHECK_TARGET u32* first_result() const { return arrays_.first_result(Call::dst_words); }

  CONVCHECK_TARGET void fence() { frame_.fence(dst_); }

  // Whether a guard has changed since the last call of this function.
  CONVCHECK_TARGET bool guards_were_damaged() {
    if (frame_.damage(dst_, poison_) == 0) return false;
    frame_.set_guards(dst_, poison_);
    return true;
  }

 private:
  static constexpr bool is_directed = sweep_kind(Subject::contract()) == SweepKind::directed;
  static constexpr bool needs_noise =
      Call::random_words != 0 || Subject::contract().junk_between_lanes;

  template <bool MindDomain, bool Fenced>
  CONVCHECK_TARGET void call_subject(u32 step, Observation& seen) {
    Word subject_codes[lanes];
    u32 given[Call::operands];
    make_operands<MindDomain>(subject_runs_, step, subject_codes, given);
    if constexpr (run_time_words(Subject::contract()) > 0) {
      write_operands(Subject::contract(), operands_, seen.operands);
      write_operands(Subject::contract(), subject_operands_, given);
    }
    u32 after[Call::operands];
    frame_.template call<Fenced, SweepAccess<Subject>>(given, poison_, dst_, seen.dst, after);
    seen.changed_operand_bits = 0;
    CONVCHECK_UNROLL
    for (int i = 0; i < Call::operands; ++i) {
      seen.changed_operand_bits |= after[i] ^ seen.operands[i];
    }
  }

  template <bool MindDomain>
  CONVCHECK_TARGET bool make_operands(const Run<Word>* runs, u32 step, Word* codes,
                                      u32* operands) const {
    CONVCHECK_UNROLL
    for (int lane = 0; lane < lanes; ++lane) {
      // The constant shift is restated, because a host compiler forgets it at a barrier.
      const Run<Word> run{runs[lane].base, is_directed ? runs[lane].shift : 0};
      codes[lane] = lane_code(Subject::contract(), run, lane, step);
    }
    if constexpr (MindDomain) {
      if (!keep_to_domain(Subject::contract(), codes)) return false;
    }
    pack_operands<needs_noise>(Subject::contract(), codes,
                               call_seed(Subject::contract(), span_, step), operands);
    return true;
  }

  SpanInArrays arrays_;
  Call frame_;
  typename Call::Result dst_;
  Run<Word> runs_[lanes];
  Run<Word> subject_runs_[lanes];
  Operands operands_;
  Operands subject_operands_;
  u32 span_;
  u32 poison_;
};

}  // namespace convcheck
