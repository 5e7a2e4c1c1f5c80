// Block quantisers as libraries write them, in float arithmetic, each with faults to switch on.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#include <string.h>
#endif

#ifdef __CUDA_ARCH__
#define SUBJECTS_ROLLED _Pragma("unroll 4")
#else
#define SUBJECTS_ROLLED
#endif
#define SUBJECTS_BLOCK __host__ __device__ __forceinline__

namespace subjects::blocks {

SUBJECTS_BLOCK float as_float(unsigned bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

SUBJECTS_BLOCK unsigned as_bits(float value) {
  unsigned bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// 2^exponent, from 2^-127 up.
SUBJECTS_BLOCK float power(int exponent) {
  return as_float(exponent < -126 ? 1U << 22 : static_cast<unsigned>(exponent + 127) << 23);
}

SUBJECTS_BLOCK int exponent_of(float magnitude) {
  return static_cast<int>(as_bits(magnitude) >> 23) - 127;
}

// Codes above `Largest` are NaN, but for the first where there is an infinity.
template <int E, int M, unsigned Largest, bool HasInfinity = false>
struct Minifloat {
  static constexpr int bits = E + M + 1 == 6 ? 8 : E + M + 1;
  static constexpr int least = 2 - (1 << (E - 1));
  static constexpr unsigned sign = 1U << (E + M);

  static SUBJECTS_BLOCK float max() { return decode(Largest); }

  static SUBJECTS_BLOCK float decode(unsigned code) {
    const unsigned rest = code & (sign - 1);
    float magnitude = as_float(rest << (23 - M)) * power(126 + least);
    if (rest > Largest)
      magnitude = as_float(HasInfinity && rest == Largest + 1 ? 0x7f800000 : 0x7fc00000);
    return (code & sign) != 0 ? -magnitude : magnitude;
  }

  // To nearest even, saturating.
  static SUBJECTS_BLOCK unsigned encode(float value) {
    if (value != value) return sign - 1;
    const float magnitude = fminf(fabsf(value), max());
    const int exponent = exponent_of(fmaxf(magnitude, power(least)));
    const auto steps = static_cast<unsigned>(rintf(magnitude * power(M - exponent)));
    return (as_bits(value) >> 31) * sign + (static_cast<unsigned>(exponent - least) << M) + steps;
  }
};

using e4m3 = Minifloat<4, 3, 0x7e>;
using e5m2 = Minifloat<5, 2, 0x7b, true>;
using e2m3 = Minifloat<2, 3, 0x1f>;
using e3m2 = Minifloat<3, 2, 0x1f>;
using e2m1 = Minifloat<2, 1, 0x7>;
using f16 = Minifloat<5, 10, 0x7bff, true>;

struct i8 {
  static constexpr int bits = 8;
  static SUBJECTS_BLOCK float max() { return 127.0F / 64; }
  static SUBJECTS_BLOCK float decode(unsigned code) {
    return static_cast<signed char>(code) / 64.0F;
  }
  static SUBJECTS_BLOCK unsigned encode(float value) {
    return static_cast<unsigned>(static_cast<int>(rintf(fminf(fmaxf(value * 64, -128), 127)))) &
           0xff;
  }
};

struct f32 {
  static constexpr int bits = 32;
  static SUBJECTS_BLOCK float decode(unsigned code) { return as_float(code); }
  static SUBJECTS_BLOCK unsigned encode(float value) { return as_bits(value); }
};

struct bf16 {
  static constexpr int bits = 16;
  static SUBJECTS_BLOCK float decode(unsigned code) { return as_float(code << 16); }
  static SUBJECTS_BLOCK unsigned encode(float value) {
    const unsigned wide = as_bits(value);
    return value != value ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
};

template <class Format>
SUBJECTS_BLOCK float load(const unsigned* words, int lane) {
  constexpr int in_a_word = 32 / Format::bits;
  return Format::decode(words[lane / in_a_word] >> lane % in_a_word * Format::bits &
                        ~0U >> (32 - Format::bits));
}

// Stores value_of(lane) for each of `Size` lanes.
template <class Format, int Size, class ValueOf>
SUBJECTS_BLOCK void store(unsigned* words, ValueOf value_of) {
  constexpr int in_a_word = 32 / Format::bits;
  unsigned word = 0;
  SUBJECTS_ROLLED
  for (int lane = 0; lane < Size; ++lane) {
    word |= Format::encode(value_of(lane)) << lane % in_a_word * Format::bits;
    if (lane % in_a_word != in_a_word - 1) continue;
    words[lane / in_a_word] = word;
    word = 0;
  }
}

enum class Fault { none, amax_in_bf16, max_drops_nan, zero_block_wraps };

template <class From, int Size, Fault Planted = Fault::none>
SUBJECTS_BLOCK float amax_of(const unsigned* src) {
  float amax = 0;
  SUBJECTS_ROLLED
  for (int lane = 0; lane < Size; ++lane) {
    const float magnitude = fabsf(load<From>(src, lane));
    if (magnitude > amax || (magnitude != magnitude && Planted != Fault::max_drops_nan))
      amax = magnitude;
  }
  return Planted == Fault::amax_in_bf16 ? bf16::decode(bf16::encode(amax)) : amax;
}

enum class Mx { floor, ceil, ceil_divide, ceil_reciprocal };

template <class To, Mx Rule>
SUBJECTS_BLOCK int shared_exponent(float amax) {
  const int floor = exponent_of(amax) - exponent_of(To::max());
  if (Rule == Mx::floor) return floor;
  if (Rule == Mx::ceil) {
    const int least = floor < -127 ? -127 : floor;
    return least + (amax > To::max() * power(least) ? 1 : 0);
  }
  const float quotient = Rule == Mx::ceil_divide ? amax / To::max() : amax * (1 / To::max());
  return quotient <= power(-127) ? -127 : exponent_of(as_float(as_bits(quotient) + 0x7fffff));
}

// Each quantiser returns the block's scale.
template <class From, class To, Mx Rule = Mx::floor, Fault Planted = Fault::none>
SUBJECTS_BLOCK unsigned char to_mx(const unsigned* src, unsigned* dst) {
  const float amax = amax_of<From, 32, Planted>(src);
  const int wanted = shared_exponent<To, Rule>(amax);
  const int exponent = wanted < -127 ? -127 : wanted > 127 ? 127 : wanted;
  const float inverse = power(-exponent);
  store<To, 32>(dst, [&](int lane) { return load<From>(src, lane) * inverse; });
  // The least normal value stands in for an amax of zero, and its exponent is not clamped.
  if (Planted == Fault::zero_block_wraps && amax == 0) {
    return static_cast<unsigned char>(shared_exponent<To, Rule>(power(-126)) + 127);
  }
  return static_cast<unsigned char>(amax != amax ? 0xff : exponent + 127);
}

template <class From, class To>
SUBJECTS_BLOCK void from_mx(const unsigned* src, unsigned char scale, unsigned* dst) {
  const float factor = scale == 0xff ? as_float(0x7fc00000) : power(scale - 127);
  store<To, 32>(dst, [&](int lane) { return load<From>(src, lane) * factor; });
}

enum class Nv { divide, reciprocal, multiply, folded, approximate };

template <Nv Rule>
SUBJECTS_BLOCK float inverse_of(float value) {
#ifdef __CUDA_ARCH__
  if (Rule == Nv::approximate) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  }
#endif
  return 1 / value;
}

template <class From, Nv Rule>
SUBJECTS_BLOCK unsigned char to_nvfp4(const unsigned* src, float tensor, unsigned* dst) {
  const float amax = amax_of<From, 16>(src);
  const unsigned code = e4m3::encode(Rule <= Nv::reciprocal ? amax / 6 / tensor
                                     : Rule == Nv::folded   ? amax * (tensor * inverse_of<Rule>(6))
                                                          : tensor * (amax * inverse_of<Rule>(6)));
  const float scale = e4m3::decode(code);
  const float factor = Rule == Nv::divide ? scale * tensor
                       : Rule == Nv::reciprocal
                           ? 1 / tensor / scale
                           : inverse_of<Rule>(scale * inverse_of<Rule>(tensor));
  store<e2m1, 16>(dst, [&](int lane) {
    const float value = load<From>(src, lane);
    return scale == 0 ? 0 : Rule == Nv::divide ? value / factor : value * factor;
  });
  return static_cast<unsigned char>(code);
}

template <class To>
SUBJECTS_BLOCK void from_nvfp4(const unsigned* src, unsigned char scale, float tensor,
                               unsigned* dst) {
  store<To, 16>(dst,
                [&](int lane) { return load<e2m1>(src, lane) * e4m3::decode(scale) * tensor; });
}

}  // namespace subjects::blocks
