// Bit fields in arrays of 32-bit words. A field may straddle words.
#pragma once

#include "convcheck/bits.hpp"

namespace convcheck {

CONVCHECK_INLINE constexpr u64 read_field(const u32* words, int at, int width) {
  const int first = at / 32;
  const int offset = at % 32;
  u64 value = words[first] >> offset;
  if (offset + width > 32) value |= u64{words[first + 1]} << (32 - offset);
  if (offset + width > 64) value |= u64{words[first + 2]} << (64 - offset);
  return value & low_bits(width);
}

CONVCHECK_INLINE constexpr void write_field(u32* words, int at, int width, u64 value) {
  const int first = at / 32;
  const int offset = at % 32;
  const u64 mask = low_bits(width);
  value &= mask;
  words[first] =
      (words[first] & ~static_cast<u32>(mask << offset)) | static_cast<u32>(value << offset);
  if (offset + width > 32) {
    words[first + 1] = (words[first + 1] & ~static_cast<u32>(mask >> (32 - offset))) |
                       static_cast<u32>(value >> (32 - offset));
  }
  if (offset + width > 64) {
    words[first + 2] = (words[first + 2] & ~static_cast<u32>(mask >> (64 - offset))) |
                       static_cast<u32>(value >> (64 - offset));
  }
}

}  // namespace convcheck
