// What a case demands of its subject, as plain data. The CPU's judge reads it at run time;
// a sweep is compiled with it as a constant.
#pragma once

#include "convcheck/adjust.hpp"

namespace convcheck {

inline constexpr int max_lanes = 64;

// Stands for a value of any enum, in the initialisers that a module's source holds.
struct Enumerator {
  int number = 0;

  template <class Enum>
  CONVCHECK_INLINE constexpr operator Enum() const {  // NOLINT(google-explicit-constructor)
    return static_cast<Enum>(number);
  }
};

// What a NaN input must give.
enum class NanRule { any, ignore, pattern };

// The inputs that are run. `min` and `max` are source codes, and both are inside.
// A bounded domain holds no NaN; "finite" is bounded by the finite extremes.
struct Domain {
  bool bounded = false;
  u64 min = 0;
  u64 max = 0;
};

// How a lane's random bits follow from its word of `rbits`.
enum class RandomLayout {
  none,      // No stochastic rounding.
  low_bits,  // The low `random_bits` bits.
  ptx,       // As cvt.rs takes them, by the lane's operand slot.
  opaque,    // Not stated: judged statistically.
};

struct Lane {
  int src_at = 0;  // Bit offsets of the lane's codes, above any padding.
  int dst_at = 0;
  int random_word = 0;  // Index into `rbits`.
  int slot = 0;         // Its place in a cvt.rs result: 0 is the lowest, and the last operand.
};

inline constexpr int max_operand_values = 32;

// The values that a run-time operand takes with every input.
struct OperandValues {
  u32 count = 0;
  bool open = false;  // The operand may take any value, so others are sampled too.
  u32 words[max_operand_values] = {};
};

struct Contract {
  Conversion conversion;
  NanRule nan = NanRule::any;
  u64 nan_pattern = 0;
  Domain domain;
  RandomLayout random = RandomLayout::none;
  int random_bits = 0;
  bool junk_between_lanes = false;  // Otherwise the other bits of `src` are zero.
  int src_words = 1;                // Sizes of the subject's arrays, in 32-bit words.
  int dst_words = 1;
  int random_words = 0;
  int lane_count = 1;
  Lane lanes[max_lanes] = {};
  bool free_zero_sign = false;  // Where a zero is right, so is the other zero.
  Adjustment adjustment;
  OperandValues scales;
  OperandValues zero_points;
};

}  // namespace convcheck
