// Fills an ErrorHistogram from a subject's results on a sweep, and counts those that a rule does
// not explain. Formats and modes are run-time arguments, so one module serves every case.
#pragma once

#include "harness/error_histogram.hpp"
#include "harness/rule.hpp"
#include "harness/shortcuts.hpp"
#include "harness/span_arrays.hpp"

namespace convcheck {

// A variant, with a table of its results where one is small enough.
struct Predictions {
  Variant variant;
  const Expected<u64>* answers = nullptr;  // For each code, where the source is narrow.
};

// The input of `count_errors`. A variant with no table of `answers` must have no random bits, scale
// or offset.
struct ErrorCountTask {
  Predictions declared;
  ClassBounds bounds;
  bool has_rule = false;
  Predictions variants[most_variants];
  LaneRule lanes[max_lanes];
  u32 spans = 0;
  u32 parts_of_a_span = 1;  // A GPU shares out each span, since a chunk has too few to fill it.
  u32 call_bits = 0;
};

inline constexpr u32 histogram_slots = 8;

#ifdef CONVCHECK_MODULE

// The module's only copies of the oracle.
static CONVCHECK_OUT_OF_LINE Expected<u64> ask_variant(const Variant& variant, u64 code) {
  if (fits_32_bits(variant.contract.conversion)) {
    return predict<u32, true>(variant, 0, static_cast<u32>(code), 0, {});
  }
  return predict<u64, true>(variant, 0, code, 0, {});
}

// lane_code() over one span, with all that the contract decides worked out beforehand.
struct LaneWalk {
  Run<u64> run;
  u32 stride;
  int lower_bits;
  u64 mask;

  CONVCHECK_TARGET u64 at(u32 step) const {
    return code_at(run, step * stride % span_length) >> lower_bits & mask;
  }
};

static CONVCHECK_OUT_OF_LINE LaneWalk walk_of(const Contract& contract, u32 span, int lane) {
  const bool together = sweep_kind(contract) == SweepKind::whole_register;
  const Format& from = contract.conversion.from;
  return {lane_run<u64>(contract, span, lane), together ? 1 : lane_position(lane, 1),
          together ? lane * width(from) : 0, code_mask(from)};
}

// What a variant expects of one lane over one span. As in the sweep, if both ends of the span have
// the same result, so has every input between them.
class SpanPredictor {
 public:
  CONVCHECK_TARGET SpanPredictor(const Predictions& predictions, const LaneWalk& walk,
                                 bool may_use_shortcut)
      : variant_(predictions.variant), answers_(predictions.answers) {
    const Contract& contract = variant_.contract;
    const u64 first = code_at(walk.run, 1);
    const u64 last = code_at(walk.run, span_length - 1);
    if (!may_use_shortcut || answers_ != nullptr || !shortcuts_for(contract).constant ||
        !is_finite(contract.conversion.from, first) || !is_finite(contract.conversion.from, last)) {
      return;
    }
    throughout_ = ask_variant(variant_, first);
    const Expected<u64> at_last = ask_variant(variant_, last);
    is_constant_ = is_determined(contract, throughout_) && is_determined(contract, at_last) &&
                   throughout_.code == at_last.code;
  }

  // From step 1 on.
  CONVCHECK_TARGET bool is_constant() const { return is_constant_; }

  CONVCHECK_TARGET Expected<u64> at(u32 step, u64 code) const {
    if (is_constant_ && step != 0) return throughout_;
    return answers_ != nullptr ? answers_[code] : ask_variant(variant_, code);
  }

 private:
  const Variant& variant_;
  const Expected<u64>* answers_;
  Expected<u64> throughout_;
  bool is_constant_ = false;
};

// Whether the lane's own input was run; see keep_to_domain.
static CONVCHECK_OUT_OF_LINE bool was_run(const Contract& contract, u64 call_bits, u64 code) {
  if (sweep_kind(contract) != SweepKind::whole_register) return in_domain(contract, code);
  const Format& from = contract.conversion.from;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    if (!in_domain(contract, call_bits >> (lane * width(from)) & code_mask(from))) return false;
  }
  return true;
}

CONVCHECK_TARGET u64 read_far_field(const u32* words, u64 at, int bits) {
  return read_field(words + at / 32, static_cast<int>(at % 32), bits);
}

// Whether one lane has the same result from step 1 on, in a span whose calls lie side by side.
template <class Piece>
CONVCHECK_SWEEPING bool has_one_result_in(const u32* span, u32 call_bits, int dst_at, int bits) {
  constexpr int size = 8 * sizeof(Piece);
  if (call_bits % size != 0 || dst_at % size + bits > size) return false;
  const Piece* calls = reinterpret_cast<const Piece*>(span) + dst_at / size;
  const u32 stride = call_bits / size;
  Piece differs = 0;
  if (stride == 1) {
    // At -O2, GCC vectorises only a loop of round length.
    for (u32 step = 1; step < 32; ++step) differs |= calls[step] ^ calls[1];
    for (u32 step = 32; step < span_length; ++step) differs |= calls[step] ^ calls[1];
  } else {
    for (u32 step = 1; step < span_length; ++step) differs |= calls[step * stride] ^ calls[stride];
  }
  return (differs & low_bits(bits) << dst_at % size) == 0;
}

CONVCHECK_TARGET bool has_one_result(const u32* span, u32 call_bits, int dst_at, int bits) {
  if (bits > 32) return has_one_result_in<u64>(span, call_bits, dst_at, bits);
  if (call_bits % 32 == 0) return has_one_result_in<u32>(span, call_bits, dst_at, bits);
  if (call_bits % 16 == 0) return has_one_result_in<unsigned short>(span, call_bits, dst_at, bits);
  return has_one_result_in<unsigned char>(span, call_bits, dst_at, bits);
}

// Splits a span, from step 1 on, into parts that each lie in one class and one binade. Calls `use`
// with the step of each part's simplest input, and its number of inputs. The span has one right
// result, so only its middle can be a tie, and on each side of that the classes follow each other
// in order.
template <class Use>
CONVCHECK_TARGET void for_each_class(const ClassBounds& bounds, const LaneWalk& walk, Use use) {
  const auto kind_at = [&](u32 position) {
    const u64 code = code_at(walk.run, position);
    const Exact<u64> value = decode(bounds.from, code);
    return (value.exponent + value.leading_bit) * input_classes +
           static_cast<int>(class_of(bounds, code, value));
  };
  // The stride is odd, and this is its inverse.
  u32 steps_for_a_position = walk.stride;
  for (int i = 0; i < 2; ++i) steps_for_a_position *= 2 - walk.stride * steps_for_a_position;

  for (u32 first = 1, last = 0; first < span_length; first = last + 1) {
    const int kind = kind_at(first);
    constexpr u32 middle = span_length / 2;
    const u32 end = first < middle ? middle : first == middle ? middle + 1 : span_length;
    last = end - 1;
    if (kind_at(last) != kind) {
      last = first;
      for (u32 bit = middle / 2; bit != 0; bit /= 2) {
        if (last + bit < end && kind_at(last + bit) == kind) last += bit;
      }
    }
    // The position with the most trailing zeros.
    const u32 simplest = last & ~low_bits<u32>(highest_bit((first - 1) ^ last));
    use(simplest * steps_for_a_position % span_length, last - first + 1);
  }
}

// Returns its cost, as ErrorHistogram::work counts it.
CONVCHECK_TARGET u32 count_lane(const Launch& launch, u32 span_in_range, u32 part, int lane,
                                HistogramWriter& writer) {
  const ErrorCountTask& task = *reinterpret_cast<const ErrorCountTask*>(launch.in);
  const Contract& contract = task.declared.variant.contract;
  const ClassBounds bounds = task.bounds;
  const LaneRule rule = task.lanes[lane];
  const bool has_rule = task.has_rule;
  const bool bounded = contract.domain.bounded;
  const int dst_at = contract.lanes[lane].dst_at;
  const u32 spans = task.spans;
  const u32 call_bits = task.call_bits;
  const u32 span = launch.arrays.first_span + span_in_range;
  const LaneWalk own = walk_of(contract, span, lane);
  const LaneWalk source = rule.source == lane ? own : walk_of(contract, span, rule.source);
  const SpanPredictor declared(task.declared, own, true);
  const SpanPredictor ruled(task.variants[rule.variant], source,
                            has_rule && (!bounded || rule.source == lane));

  // The result at this step stands for `count` of them.
  const auto count_step = [&](u32 step, u32 count) {
    const u64 in = own.at(step);
    if (bounded && !was_run(contract, code_at(own.run, step), in)) return;
    const u64 start = call_place(module_is_for_gpu, spans, span_in_range, step) * call_bits;
    const u64 got = read_far_field(launch.arrays.results, start + dst_at, width(bounds.to));
    const u64 call = u64{span} << span_bits | step;
    const Expected<u64> want = declared.at(step, in);
    if (got != want.code && !accepts(contract, want, got)) {
      writer.add_wrong(bounds, call, lane, in, want.code, got, count);
    }
    if (!has_rule) return;
    Expected<u64> predicted{code_mask(bounds.to), code_mask(bounds.to), Demand::pattern};
    if (rule.covering_signs == 0 ||
        (read_far_field(launch.arrays.results, start + dst_at / 64 * 64, dst_at % 64) &
         rule.covering_signs) == 0) {
      const u64 converted = source.at(step);
      predicted = ruled.at(
          step, !bounded || in_domain(contract, converted) ? converted : contract.domain.min);
    }
    if (got != predicted.code && !accepts(contract, predicted, got)) {
      writer.add_unexplained(bounds, call, lane, in, count);
    }
  };

  const u32 steps = span_length / task.parts_of_a_span;
  u32 work = steps;
  bool is_uniform = false;
  if constexpr (on_host) {
    is_uniform =
        declared.is_constant() &&
        (!has_rule || (ruled.is_constant() && rule.covering_signs == 0)) &&
        is_inside_domain(contract, own.run) && is_inside_domain(contract, source.run) &&
        has_one_result(launch.arrays.results + u64{span_in_range} * span_length / 32 * call_bits,
                       call_bits, dst_at, width(bounds.to));
    if (is_uniform) {
      count_step(0, 1);
      for_each_class(bounds, own, count_step);
      work /= 64;
    } else if (bounded && sweep_kind(contract) != SweepKind::whole_register &&
               is_outside_domain(contract, own.run)) {
      return 0;
    }
  }
  CONVCHECK_ROLLED
  for (u32 step = part * steps; step < (part + 1) * steps && !is_uniform; ++step)
    count_step(step, 1);
  writer.end_lane(lane);
  return work;
}

// `launch.count` counts parts of spans, and `launch.out` holds a ErrorHistogram for each slot.
CONVCHECK_TARGET void count_errors(const Launch& launch, u32 thread, u32 threads) {
  const ErrorCountTask& task = *reinterpret_cast<const ErrorCountTask*>(launch.in);
  ErrorHistogram& histogram =
      reinterpret_cast<ErrorHistogram*>(launch.out)[thread % histogram_slots];
  HistogramWriter writer(histogram);
  [[maybe_unused]] u64 work = 0;
  for (u32 item = thread; item < launch.count; item += threads) {
    for (int lane = 0; lane < task.declared.variant.contract.lane_count; ++lane) {
      work += count_lane(launch, item % task.spans, item / task.spans, lane, writer);
    }
  }
  if constexpr (on_host) add_to(histogram.work, work);
  writer.finish();
}

#endif

}  // namespace convcheck
