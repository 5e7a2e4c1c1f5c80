// Run-time operands. They travel in a call's words after `rbits`: the scale, then the zero point.
#pragma once

#include "harness/contract.hpp"

namespace convcheck {

CONVCHECK_INLINE constexpr bool has_scale(const Contract& contract) {
  return contract.adjustment.scaling != Scaling::none;
}

CONVCHECK_INLINE constexpr int run_time_words(const Contract& contract) {
  return int{has_scale(contract)} + int{contract.adjustment.has_zero_point};
}

CONVCHECK_INLINE constexpr int scale_word(const Contract& contract) {
  return contract.src_words + contract.random_words;
}

CONVCHECK_INLINE constexpr int zero_point_word(const Contract& contract) {
  return scale_word(contract) + int{has_scale(contract)};
}

CONVCHECK_INLINE constexpr Operands read_operands(const Contract& contract, const u32* words) {
  Operands operands;
  if (has_scale(contract)) operands.scale = words[scale_word(contract)];
  if (contract.adjustment.has_zero_point) {
    operands.zero_point = static_cast<int>(words[zero_point_word(contract)]);
  }
  return operands;
}

CONVCHECK_INLINE constexpr void write_operands(const Contract& contract, Operands operands,
                                               u32* words) {
  if (has_scale(contract)) words[scale_word(contract)] = operands.scale;
  if (contract.adjustment.has_zero_point) {
    words[zero_point_word(contract)] = static_cast<u32>(operands.zero_point);
  }
}

// A setting is one scale and one zero point, and every input runs once under each. The case's two
// lists are paired in order, and the shorter repeats.
CONVCHECK_INLINE constexpr u32 setting_count(const Contract& contract) {
  return larger(larger(contract.scales.count, contract.zero_points.count), 1U);
}

CONVCHECK_INLINE constexpr Operands setting(const Contract& contract, u32 index) {
  Operands operands;
  if (has_scale(contract)) operands.scale = contract.scales.words[index % contract.scales.count];
  if (contract.adjustment.has_zero_point) {
    operands.zero_point =
        static_cast<int>(contract.zero_points.words[index % contract.zero_points.count]);
  }
  return operands;
}

}  // namespace convcheck
