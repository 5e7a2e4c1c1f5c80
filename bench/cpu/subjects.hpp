// Host routines from the very cheap to the branchy, each from 32 source bits to a code.
#pragma once

#include <cmath>
#include <cstring>

template <class To, class From>
inline To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

inline unsigned truncate_bf16(unsigned x) { return x >> 16; }

inline unsigned round_bf16(unsigned x) {
  return (x & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (x + 0x7fff + (x >> 16 & 1)) >> 16;
}

inline unsigned round_f16(unsigned x) {
  const unsigned sign = x >> 31 << 15;
  const unsigned magnitude = x & 0x7fffffff;
  if (magnitude >= 0x47800000) return sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00);
  if (magnitude < 0x38800000) {
    return sign | (same_bits<unsigned>(same_bits<float>(magnitude) + 0.5F) - 0x3f000000);
  }
  return sign | (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
}

inline unsigned clamp_i8(unsigned x) {
  return static_cast<int>(std::fmin(std::fmax(std::rint(same_bits<float>(x)), -128.F), 127.F));
}

inline unsigned int_to_f32(unsigned x) { return same_bits<unsigned>(float(int(x))); }
