// Counts wrong results by the class, lane and binade of their inputs. The CPU uses it for the
// directed inputs, and a device for a whole sweep.
#pragma once

#include "harness/target.hpp"

namespace convcheck {

enum class InputClass {
  ordinary,
  tie,
  near_tie,
  subnormal,
  underflow,
  overflow,
  infinity,
  nan,
  zero
};
inline constexpr int input_classes = 9;

// Those of f64, which holds every format's values.
inline constexpr int lowest_binade = -1074;
inline constexpr int binade_count = 1024 - lowest_binade;

// The bounds between input classes. In a chain of conversions, the tightest step sets each.
struct ClassBounds {
  Format from;
  Format to;
  Domain range;          // The inputs that do not overflow.
  int precision = 0;     // Fraction bits kept.
  int least_unit = 0;    // The exponent of the finest spacing.
  int least_normal = 0;  // An exponent.
};

CONVCHECK_INLINE constexpr bool is_beyond_range(const ClassBounds& bounds, u64 code) {
  const u64 place = rank(bounds.from, code);
  return place < rank(bounds.from, bounds.range.min) || place > rank(bounds.from, bounds.range.max);
}

CONVCHECK_INLINE constexpr InputClass class_of(const ClassBounds& bounds, u64 code,
                                               const Exact<u64>& value) {
  if (value.nan) return InputClass::nan;
  if (value.infinite) return InputClass::infinity;
  if (value.significand == 0) return InputClass::zero;
  const int binade = value.exponent + value.leading_bit;
  if (binade < bounds.least_unit - 1) return InputClass::underflow;
  if (is_beyond_range(bounds, code)) return InputClass::overflow;
  if (binade < bounds.least_normal) return InputClass::subnormal;
  const int dropped = larger(binade - bounds.precision, bounds.least_unit) - value.exponent;
  if (dropped <= 0) return InputClass::ordinary;
  constexpr u64 half = 1ULL << 63;
  constexpr u64 sixteenth = half / 8;
  const u64 tail = value.significand << (64 - dropped);
  if (tail == half) return InputClass::tie;
  return tail - (half - sixteenth) <= 2 * sixteenth ? InputClass::near_tie : InputClass::ordinary;
}

// Names one lane of one call, as a candidate for a witness. From the top bit down it packs the
// input's complexity, the call and the lane, all inverted, so that an atomic maximum keeps the
// simplest input. Zero stands for none.
using WitnessKey = u64;

// The simplest input has the fewest significant bits, then is nearest to 1, then is positive.
CONVCHECK_INLINE constexpr WitnessKey witness_key(const Exact<u64>& value, u64 call, int lane) {
  const int bits = value.leading_bit - highest_bit(value.significand & (0 - value.significand));
  const int binade = value.exponent + value.leading_bit;
  const int complexity = bits << 12 | larger(binade, -binade) << 1 | int{value.negative};
  return ~(static_cast<u64>(complexity) << 38 | call << 6 | static_cast<u64>(lane));
}

CONVCHECK_INLINE constexpr u64 call_of(WitnessKey key) { return ~key >> 6 & 0xffffffffU; }
CONVCHECK_INLINE constexpr int lane_of(WitnessKey key) { return static_cast<int>(~key & 63); }

// It counts results, so a call may count once for each lane.
struct ErrorHistogram {
  u64 by_class[input_classes] = {};
  WitnessKey simplest[input_classes] = {};
  u64 worst_ulps = 0;   // Where neither the result nor the right one is a NaN.
  u64 unexplained = 0;  // Results, right or wrong, that the rule under test does not give.
  WitnessKey simplest_unexplained = 0;
  u64 work = 0;  // The cost of counting, in results judged one by one.
  u64 by_lane[max_lanes] = {};
  u64 by_binade[binade_count] = {};  // Of finite inputs other than zero.
};

// Gathers one thread's counts, and adds them to a shared histogram in few atomic operations.
class HistogramWriter {
 public:
  CONVCHECK_TARGET explicit HistogramWriter(ErrorHistogram& histogram) : histogram_(histogram) {}

  // Adds `count` wrong results of one class and binade, given the one with the simplest input.
  // `bounds` is an argument, so that a GPU keeps it in registers while the arrays lie in memory.
  CONVCHECK_TARGET void add_wrong(const ClassBounds& bounds, u64 call, int lane, u64 in, u64 want,
                                  u64 got, u32 count = 1) {
    const Exact<u64> value = decode(bounds.from, in);
    const int kind = static_cast<int>(class_of(bounds, in, value));
    by_class_[kind] += count;
    simplest_[kind] = larger(simplest_[kind], witness_key(value, call, lane));
    if (!is_nan(bounds.to, want) && !is_nan(bounds.to, got)) {
      const u64 wanted = rank(bounds.to, want);
      const u64 given = rank(bounds.to, got);
      worst_ulps_ = larger(worst_ulps_, larger(wanted, given) - smaller(wanted, given));
    }
    if (value.nan || value.infinite || value.significand == 0) return;
    const auto binade = static_cast<u32>(value.exponent + value.leading_bit - lowest_binade);
    Bin& bin = recent_[binade % recent_bins];
    if (bin.binade != binade) {
      publish(bin);
      bin = {binade, 0};
    }
    bin.count += count;
  }

  CONVCHECK_TARGET void add_unexplained(const ClassBounds& bounds, u64 call, int lane, u64 in,
                                        u32 count = 1) {
    unexplained_ += count;
    simplest_unexplained_ =
        larger(simplest_unexplained_, witness_key(decode(bounds.from, in), call, lane));
  }

  // Assigns to this lane all the wrong results added since the last call.
  CONVCHECK_TARGET void end_lane(int lane) {
    u64 so_far = 0;
    for (const u64 count : by_class_) so_far += count;
    if (so_far != in_earlier_lanes_) add_to(histogram_.by_lane[lane], so_far - in_earlier_lanes_);
    in_earlier_lanes_ = so_far;
  }

  // Once, after the last lane.
  CONVCHECK_TARGET void finish() {
    if (unexplained_ != 0) {
      add_to(histogram_.unexplained, unexplained_);
      raise_to(histogram_.simplest_unexplained, simplest_unexplained_);
    }
    if (in_earlier_lanes_ == 0) return;
    for (int kind = 0; kind < input_classes; ++kind) {
      if (by_class_[kind] == 0) continue;
      add_to(histogram_.by_class[kind], by_class_[kind]);
      raise_to(histogram_.simplest[kind], simplest_[kind]);
    }
    raise_to(histogram_.worst_ulps, worst_ulps_);
    for (const Bin& bin : recent_) publish(bin);
  }

 private:
  struct Bin {
    u32 binade = 0;
    u32 count = 0;  // A launch examines fewer than 2^32 results.
  };
  static constexpr u32 recent_bins = 32;

  CONVCHECK_TARGET void publish(const Bin& bin) {
    if (bin.count != 0) add_to(histogram_.by_binade[bin.binade], bin.count);
  }

  ErrorHistogram& histogram_;
  u64 by_class_[input_classes] = {};
  WitnessKey simplest_[input_classes] = {};
  Bin recent_[recent_bins] = {};
  u64 in_earlier_lanes_ = 0;
  u64 worst_ulps_ = 0;
  u64 unexplained_ = 0;
  WitnessKey simplest_unexplained_ = 0;
};

}  // namespace convcheck
