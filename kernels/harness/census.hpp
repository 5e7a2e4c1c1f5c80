// Sorts wrong results by their inputs, and counts them. The CPU and the examiner both count here.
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

// Where the classes begin. Of a chain, the tightest step sets each.
struct Landmarks {
  Format from;
  Format to;
  Domain range;          // The inputs that do not overflow.
  int precision = 0;     // Fraction bits kept.
  int least_unit = 0;    // The exponent of the finest spacing.
  int least_normal = 0;  // An exponent.
};

CONVCHECK_INLINE constexpr bool is_beyond_range(const Landmarks& marks, u64 code) {
  const u64 place = rank(marks.from, code);
  return place < rank(marks.from, marks.range.min) || place > rank(marks.from, marks.range.max);
}

CONVCHECK_INLINE constexpr InputClass class_of(const Landmarks& marks, u64 code,
                                               const Exact<u64>& value) {
  if (value.nan) return InputClass::nan;
  if (value.infinite) return InputClass::infinity;
  if (value.significand == 0) return InputClass::zero;
  const int binade = value.exponent + value.leading_bit;
  if (binade < marks.least_unit - 1) return InputClass::underflow;
  if (is_beyond_range(marks, code)) return InputClass::overflow;
  if (binade < marks.least_normal) return InputClass::subnormal;
  const int dropped = larger(binade - marks.precision, marks.least_unit) - value.exponent;
  if (dropped <= 0) return InputClass::ordinary;
  constexpr u64 half = 1ULL << 63;
  constexpr u64 sixteenth = half / 8;
  const u64 tail = value.significand << (64 - dropped);
  if (tail == half) return InputClass::tie;
  return tail - (half - sixteenth) <= 2 * sixteenth ? InputClass::near_tie : InputClass::ordinary;
}

// One lane of one call, and how plain its input is, packed so that the plainest is the greatest.
// Zero stands for none.
using Example = u64;

// Plainest is the input with the fewest significant bits, then the nearest to 1, then positive.
CONVCHECK_INLINE constexpr Example example_at(const Exact<u64>& value, u64 call, int lane) {
  const int bits = value.leading_bit - highest_bit(value.significand & (0 - value.significand));
  const int binade = value.exponent + value.leading_bit;
  const int oddness = bits << 12 | larger(binade, -binade) << 1 | int{value.negative};
  return ~(static_cast<u64>(oddness) << 38 | call << 6 | static_cast<u64>(lane));
}

CONVCHECK_INLINE constexpr u64 call_of(Example example) { return ~example >> 6 & 0xffffffffU; }
CONVCHECK_INLINE constexpr int lane_of(Example example) { return static_cast<int>(~example & 63); }

// It counts results, so a call may count once for each lane.
struct Census {
  u64 by_class[input_classes] = {};
  Example plainest[input_classes] = {};
  u64 worst_ulps = 0;   // Where neither the result nor the right one is a NaN.
  u64 unexplained = 0;  // Results, right or wrong, that the rule under test does not give.
  Example plainest_unexplained = 0;
  u64 work = 0;  // What it took, in results judged one by one.
  u64 by_lane[max_lanes] = {};
  u64 by_binade[binade_count] = {};  // Of finite inputs other than zero.
};

// One thread's counts, which reach the shared census in few atomic operations.
class CensusTaker {
 public:
  CONVCHECK_TARGET explicit CensusTaker(Census& census) : census_(census) {}

  // `marks` is an argument, so that a GPU keeps it in registers while the arrays lie in memory.
  // The result stands for `count` that are alike, of which its input is the plainest.
  CONVCHECK_TARGET void add_wrong(const Landmarks& marks, u64 call, int lane, u64 in, u64 want,
                                  u64 got, u32 count = 1) {
    const Exact<u64> value = decode(marks.from, in);
    const int kind = static_cast<int>(class_of(marks, in, value));
    by_class_[kind] += count;
    plainest_[kind] = larger(plainest_[kind], example_at(value, call, lane));
    if (!is_nan(marks.to, want) && !is_nan(marks.to, got)) {
      const u64 wanted = rank(marks.to, want);
      const u64 given = rank(marks.to, got);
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

  CONVCHECK_TARGET void add_unexplained(const Landmarks& marks, u64 call, int lane, u64 in,
                                        u32 count = 1) {
    unexplained_ += count;
    plainest_unexplained_ =
        larger(plainest_unexplained_, example_at(decode(marks.from, in), call, lane));
  }

  // All that was added since the last time belongs to this lane.
  CONVCHECK_TARGET void end_lane(int lane) {
    u64 so_far = 0;
    for (const u64 count : by_class_) so_far += count;
    if (so_far != in_earlier_lanes_) add_to(census_.by_lane[lane], so_far - in_earlier_lanes_);
    in_earlier_lanes_ = so_far;
  }

  // Once, after the last lane.
  CONVCHECK_TARGET void finish() {
    if (unexplained_ != 0) {
      add_to(census_.unexplained, unexplained_);
      raise_to(census_.plainest_unexplained, plainest_unexplained_);
    }
    if (in_earlier_lanes_ == 0) return;
    for (int kind = 0; kind < input_classes; ++kind) {
      if (by_class_[kind] == 0) continue;
      add_to(census_.by_class[kind], by_class_[kind]);
      raise_to(census_.plainest[kind], plainest_[kind]);
    }
    raise_to(census_.worst_ulps, worst_ulps_);
    for (const Bin& bin : recent_) publish(bin);
  }

 private:
  struct Bin {
    u32 binade = 0;
    u32 count = 0;  // A launch examines fewer than 2^32 results.
  };
  static constexpr u32 recent_bins = 32;

  CONVCHECK_TARGET void publish(const Bin& bin) {
    if (bin.count != 0) add_to(census_.by_binade[bin.binade], bin.count);
  }

  Census& census_;
  u64 by_class_[input_classes] = {};
  Example plainest_[input_classes] = {};
  Bin recent_[recent_bins] = {};
  u64 in_earlier_lanes_ = 0;
  u64 worst_ulps_ = 0;
  u64 unexplained_ = 0;
  Example plainest_unexplained_ = 0;
};

}  // namespace convcheck
