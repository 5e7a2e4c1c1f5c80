// What a lane adds under stochastic rounding, given its word of `rbits`.
#pragma once

#include "harness/contract.hpp"

namespace convcheck {

// Fractions of the last kept bit, in units of 2^-32. `least` and `most` bracket every reading of
// the layout that the evidence supports; `best` is the best supported one.
struct Addend {
  u32 best = 0;
  u32 least = 0;
  u32 most = 0;
};

CONVCHECK_INLINE constexpr u32 reversed_16(u32 bits) {
  bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
  bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
  bits = (bits & 0x0f0f) << 4 | (bits >> 4 & 0x0f0f);
  return (bits & 0xff) << 8 | bits >> 8;
}

// The bits of an `rbits` word that may be set: the manual wants the spare ones of f16x2 zero.
CONVCHECK_INLINE constexpr u32 usable_random_bits(const Contract& contract) {
  const Format& to = target(contract.conversion);
  const bool is_f16 = width(to) == 16 && to.fraction_bits == 10;
  return contract.random == RandomLayout::ptx && is_f16 ? 0x1fff1fffU : ~0U;
}

CONVCHECK_INLINE constexpr Addend ptx_addend(const Format& to, int slot, u32 word) {
  if (width(to) == 16) {
    const int dropped_bits = 23 - to.fraction_bits;
    const u32 own = (word >> (16 * slot)) << (32 - dropped_bits);
    return {own, own, own};
  }
  // Two operands share 16 bits, and the first of them reads them backwards.
  const int pair = slot / 2;
  const u32 interleaved = word >> (8 * pair);
  const u32 shared = width(to) == 4 ? (interleaved >> 8 & 0xff00) | (interleaved & 0xff)
                                    : word >> (16 * pair) & 0xffff;
  const u32 forwards = shared << 16;
  const u32 backwards = reversed_16(shared) << 16;
  const u32 best = slot % 2 == 1 ? backwards : forwards;
  // Captured results do not show that the lowest 4 of the 16 bits take part.
  if (width(to) != 6) return {best, best & 0xfff00000U, best};
  // None were captured for fp6: either direction, or one of the two bytes, may be right.
  const u32 low_byte = shared << 24;
  return {best, smaller(smaller(forwards, backwards), low_byte) & 0xff000000U,
          larger(larger(forwards, backwards), low_byte)};
}

CONVCHECK_INLINE constexpr Addend addend(const Contract& contract, int lane, u32 word) {
  if (contract.random == RandomLayout::ptx) {
    return ptx_addend(target(contract.conversion), contract.lanes[lane].slot, word);
  }
  const u32 own =
      contract.random == RandomLayout::low_bits ? shift_left(word, 32 - contract.random_bits) : 0;
  return {own, own, own};
}

}  // namespace convcheck
