// The inputs of a sweep. They come in spans of 1024 calls, over which each lane keeps all but
// ten adjacent bits. The CPU rebuilds any call from its index with this same code.
#pragma once

#include "harness/expectation.hpp"
#include "harness/fields.hpp"
#include "harness/launch.hpp"

#ifdef __CUDA_ARCH__
#define CONVCHECK_UNROLL _Pragma("unroll")
#elif defined(CONVCHECK_MODULE)
#define CONVCHECK_UNROLL _Pragma("GCC unroll 8")
#else
#define CONVCHECK_UNROLL  // In the tool itself, no loop's length is a constant.
#endif

namespace convcheck {

inline constexpr int span_bits = 10;
inline constexpr u32 span_length = 1U << span_bits;
inline constexpr int directed_span_bits = 20;

enum class SweepKind {
  none,            // The quick inputs already give every lane every value.
  each_lane,       // Every lane takes every value, each in its own order.
  whole_register,  // Every combination of several lanes.
  directed,        // 2^30 distinct values of a source too wide for all of them.
};

CONVCHECK_INLINE constexpr SweepKind sweep_kind(const Contract& contract) {
  const int lane_bits = width(contract.conversion.from);
  const int all_bits = lane_bits * contract.lane_count;
  if (lane_bits > 32) return SweepKind::directed;
  if (lane_bits > 16) return SweepKind::each_lane;
  return all_bits > 16 && all_bits <= 32 ? SweepKind::whole_register : SweepKind::none;
}

CONVCHECK_INLINE constexpr u32 spans_of_a_setting(const Contract& contract) {
  const int lane_bits = width(contract.conversion.from);
  switch (sweep_kind(contract)) {
    case SweepKind::none: return 0;
    case SweepKind::each_lane: return 1U << (lane_bits - span_bits);
    case SweepKind::whole_register: return 1U << (lane_bits * contract.lane_count - span_bits);
    case SweepKind::directed: return 1U << directed_span_bits;
  }
  return 0;
}

CONVCHECK_INLINE constexpr u32 span_count(const Contract& contract) {
  return spans_of_a_setting(contract) * setting_count(contract);
}

CONVCHECK_INLINE constexpr u32 setting_of_span(const Contract& contract, u32 span) {
  return setting_count(contract) == 1 ? 0 : span / larger(spans_of_a_setting(contract), 1U);
}

// Whether the sweep looks its expected results up in a table, with an Answer for each source code.
CONVCHECK_INLINE constexpr bool sweep_takes_answers(const Contract& contract) {
  return sweep_kind(contract) == SweepKind::whole_register && contract.random == RandomLayout::none;
}

// A lane's codes over one span: base | (position << shift).
template <class Word>
struct Run {
  Word base = 0;
  int shift = 0;
};

// How many fraction bits the format keeps of a value with this exponent. May be negative.
CONVCHECK_INLINE constexpr int kept_fraction_bits(const Format& format, int exponent) {
  if (is_integer(format)) return exponent;
  return format.fraction_bits - larger(min_exponent(format) - exponent, 0);
}

// Fills a binade's `fraction_bits`. They split into a cell number, which ends at the target's
// half bit where there is room, and an offset in the cell. Each turn takes another cell, so no
// value repeats. The offset is all zeros or all ones but for the span's ten bits: a tie or an
// exact value, and what lies just above or below one.
CONVCHECK_INLINE constexpr Run<u64> directed_fraction(int fraction_bits, int kept_bits, u32 turn,
                                                      u32 last_turn, u64 noise) {
  // Turns work inward from both ends of the binade.
  const int choice_bits = highest_bit(last_turn) + 1;
  const u32 choice = turn % 2 == 0 ? turn / 2 : low_bits<u32>(choice_bits) - turn / 2;
  const int cell_bits = smaller(larger(kept_bits + 1, choice_bits), fraction_bits - span_bits);
  const int offset_bits = fraction_bits - cell_bits;
  // The choice gives the cell's lowest bits, which decide a tie, and its highest.
  const int low = smaller(choice_bits, 3);
  const int high = choice_bits - low;
  const u64 head = choice >> low;
  const u64 middle = head == 0 ? 0 : head == low_bits(high) ? ~0ULL : noise >> 16;
  const u64 cell = head << (cell_bits - high) |
                   (middle & low_bits(cell_bits - choice_bits)) << low | (choice & low_bits(low));
  const int shift = static_cast<int>((noise >> 1 & 0x7fff) % (offset_bits - span_bits + 1));
  const u64 offset = (noise & 1) != 0 ? low_bits(offset_bits) : 0;
  return {(cell << offset_bits | offset) & ~(u64{span_length - 1} << shift), shift};
}

// Three spans in four lie in the binades that the target can tell apart; the rest, in the others.
CONVCHECK_INLINE constexpr Run<u64> directed_float(const Format& from, const Format& to, u32 number,
                                                   u32 numbers, u64 noise) {
  const int fields = 1 << from.exponent_bits;
  const int lowest = is_integer(to) ? -2 : min_exponent(to) - to.fraction_bits - 2;
  const int highest = is_integer(to) ? width(to) : max_exponent(to) + 1;
  const int first_near = smaller(larger(lowest + from.bias, 0), fields - 1);
  const int near_fields = larger(smaller(highest + from.bias + 1, fields) - first_near, 1);
  const u32 near_numbers = near_fields == fields ? numbers : numbers / 4 * 3;
  const bool near = number < near_numbers;
  const u32 field_count = static_cast<u32>(near ? near_fields : fields - near_fields);
  const u32 index = near ? number : number - near_numbers;
  const u32 last_turn = ((near ? near_numbers : numbers - near_numbers) - 1) / field_count;
  const int field =
      (first_near + (near ? 0 : near_fields) + static_cast<int>(index % field_count)) % fields;
  Run<u64> run = directed_fraction(from.fraction_bits, kept_fraction_bits(to, field - from.bias),
                                   index / field_count, last_turn, noise);
  run.base |= static_cast<u64>(field) << from.fraction_bits;
  return run;
}

// Every magnitude below 2^27, then the binades from there up.
CONVCHECK_INLINE constexpr Run<u64> directed_integer(const Format& from, const Format& to,
                                                     u32 number, u32 numbers, u64 noise) {
  constexpr int dense_bits = 27;
  constexpr u32 dense_numbers = 1U << (dense_bits - span_bits);
  if (number < dense_numbers) return {u64{number} << span_bits, 0};
  const u32 binades = static_cast<u32>(width(from) - (from.is_signed ? 1 : 0) - dense_bits);
  const u32 index = number - dense_numbers;
  const int top = dense_bits + static_cast<int>(index % binades);
  Run<u64> run = directed_fraction(top, kept_fraction_bits(to, top), index / binades,
                                   (numbers - dense_numbers - 1) / binades, noise);
  run.base |= 1ULL << top;
  return run;
}

CONVCHECK_INLINE constexpr Run<u64> directed_run(const Conversion& conversion, u32 span) {
  const Format& from = conversion.from;
  const u32 numbers = (1U << directed_span_bits) >> (from.is_signed ? 1 : 0);
  const u32 number = span % numbers;
  const bool negative = span >= numbers;
  // The narrowest step decides where the ties are.
  Format to = conversion.steps[0].to;
  for (int i = 1; i < conversion.step_count; ++i) {
    if (width(conversion.steps[i].to) < width(to)) to = conversion.steps[i].to;
  }
  if (is_integer(from)) {
    Run<u64> run = directed_integer(from, to, number, numbers, mix(span));
    const u64 fixed_bits = low_bits(width(from)) & ~(u64{span_length - 1} << run.shift);
    if (negative) run.base ^= fixed_bits;
    return run;
  }
  Run<u64> run = directed_float(from, to, number, numbers, mix(span));
  if (negative) run.base |= sign_bit(from);
  return run;
}

// A lane's inputs over one span. In a `whole_register` sweep, the run holds the codes of all lanes
// side by side.
template <class Word, bool MayBeDirected = true>
CONVCHECK_INLINE constexpr Run<Word> lane_run(const Contract& contract, u32 span, int lane) {
  const u32 spans = spans_of_a_setting(contract);
  if (setting_count(contract) > 1) span %= spans;
  if (sweep_kind(contract) == SweepKind::whole_register) {
    // Rotated, so that neighbouring threads differ in a high lane and meet NaNs together.
    const u32 rotated = (span << 6 | span / larger(spans >> 6, 1U)) % spans;
    return {static_cast<Word>(rotated) << span_bits, 0};
  }
  const u32 own_span = (span + static_cast<u32>(lane) * 0x00278dddU) % spans;
  if constexpr (MayBeDirected) {
    if (sweep_kind(contract) == SweepKind::directed) {
      const Run<u64> run = directed_run(contract.conversion, own_span);
      return {static_cast<Word>(run.base), run.shift};
    }
  }
  return {static_cast<Word>(own_span) << span_bits, 0};
}

template <class Word>
CONVCHECK_INLINE constexpr Word code_at(const Run<Word>& run, u32 position) {
  return run.base | static_cast<Word>(position) << run.shift;
}

// These two are for the run of one lane, whose values rise or fall with their position.
template <class Word>
CONVCHECK_INLINE constexpr bool is_inside_domain(const Contract& contract, const Run<Word>& run) {
  return in_domain(contract, code_at(run, 0)) && in_domain(contract, code_at(run, span_length - 1));
}

template <class Word>
CONVCHECK_INLINE constexpr bool is_outside_domain(const Contract& contract, const Run<Word>& run) {
  const Domain& domain = contract.domain;
  const Format& from = contract.conversion.from;
  const Word first = rank(from, code_at(run, 0));
  const Word last = rank(from, code_at(run, span_length - 1));
  return larger(first, last) < rank(from, static_cast<Word>(domain.min)) ||
         smaller(first, last) > rank(from, static_cast<Word>(domain.max));
}

// Every lane starts a span at position 0 and takes the others in an order of its own.
CONVCHECK_INLINE constexpr u32 lane_position(int lane, u32 step) {
  return lane == 0 ? step : step * (1 + 362 * static_cast<u32>(lane)) % span_length;
}

template <class Word>
CONVCHECK_INLINE constexpr Word lane_code(const Contract& contract, const Run<Word>& run, int lane,
                                          u32 step) {
  if (sweep_kind(contract) == SweepKind::whole_register) {
    const int lane_bits = width(contract.conversion.from);
    return code_at(run, step) >> (lane * lane_bits) & low_bits<Word>(lane_bits);
  }
  return code_at(run, lane_position(lane, step));
}

// A lane outside the domain takes the domain's least value, so that the others still run.
// False if the call is to be left out.
template <class Word>
CONVCHECK_INLINE constexpr bool keep_to_domain(const Contract& contract, Word* codes) {
  int inside = 0;
  CONVCHECK_UNROLL
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const bool is_inside = in_domain(contract, codes[lane]);
    inside += is_inside ? 1 : 0;
    if (!is_inside) codes[lane] = static_cast<Word>(contract.domain.min);
  }
  const bool every_combination_comes = sweep_kind(contract) == SweepKind::whole_register;
  return every_combination_comes ? inside == contract.lane_count : inside != 0;
}

// `seed` decides the junk between lanes and the random bits. Run-time operands are not written.
template <bool MayNeedNoise = true, class Word>
CONVCHECK_INLINE constexpr void pack_operands(const Contract& contract, const Word* codes, u64 seed,
                                              u32* operands) {
  CONVCHECK_UNROLL
  for (int i = 0; i < contract.src_words + contract.random_words; ++i) {
    operands[i] = 0;
    if constexpr (MayNeedNoise) {
      const bool is_random = i >= contract.src_words;
      if (!is_random && !contract.junk_between_lanes) continue;
      operands[i] = static_cast<u32>(mix(seed << 8 | static_cast<u32>(i + 1)));
      if (is_random) operands[i] &= usable_random_bits(contract);
    }
  }
  CONVCHECK_UNROLL
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    write_field(operands, contract.lanes[lane].src_at, width(contract.conversion.from),
                codes[lane]);
  }
}

// Junk alone need not change within a span, and a fixed seed lets it leave the hot loop.
CONVCHECK_INLINE constexpr u64 call_seed(const Contract& contract, u32 span, u32 step) {
  return u64{span} << span_bits | (contract.random_words != 0 ? step : 0);
}

}  // namespace convcheck
