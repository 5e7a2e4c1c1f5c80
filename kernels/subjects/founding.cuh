// The subjects of cases/founding.json: four faults that have shipped in real code, each beside
// its correct twin.
#pragma once

#include "half.cuh"

namespace subjects {

// 0x6400 is 1024 in f16, where the last bit is worth 1. So an unsigned lane ORed into it is that
// lane plus 1024, and one subtraction takes away both that and the bias.
template <int Bits>
__host__ __device__ inline void unbias_to_halves(unsigned biased, unsigned* halves) {
  constexpr unsigned mask = (1U << Bits) - 1;
  constexpr unsigned magic_and_bias = (0x6400U | 1U << (Bits - 1)) * 0x10001U;
  for (int pair = 0; pair < 16 / Bits; ++pair) {
    const unsigned two_lanes = biased >> (2 * Bits * pair);
    const unsigned spread = (two_lanes & mask) | (two_lanes >> Bits & mask) << 16;
    halves[pair] = subtract_halves(spread | 0x64006400U, magic_and_bias);
  }
}

enum class Bias { in_a_copy, in_place };

template <int Bits, Bias Where>
__host__ __device__ inline void magic_word(unsigned& word, unsigned* halves) {
  constexpr unsigned sign_bits = Bits == 8 ? 0x80808080U : 0x88888888U;
  unsigned copy = word;
  unsigned& biased = Where == Bias::in_place ? word : copy;
  biased ^= sign_bits;
  unbias_to_halves<Bits>(biased, halves);
}

template <int Bits, int Lanes, Bias Where>
__host__ __device__ inline void magic_unrolled(unsigned* src, unsigned* dst) {
  magic_word<Bits, Where>(*src, dst);
  if constexpr (Lanes * Bits > 32)
    magic_unrolled<Bits, Lanes - 32 / Bits, Where>(src + 1, dst + 16 / Bits);
}

template <int Bits, int Lanes, Bias Where>
__host__ __device__ inline void magic_loop(unsigned* src, unsigned* dst) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int word = 0; word < Lanes * Bits / 32; ++word) {
    magic_word<Bits, Where>(src[word], dst + word * 16 / Bits);
  }
}

#ifdef __CUDA_ARCH__
// With %2 as the scratch register, the compiler is told that an input is only read, and it is not.
#define SUBJECTS_MAGIC_PTX(scratch, src, dst)   \
  asm("{ .reg .b32 biased, low, high, magic;\n" \
      "xor.b32 " scratch                        \
      ", %2, 0x80808080;\n"                     \
      "prmt.b32 low, " scratch                  \
      ", 0x64646464, 0x4140;\n"                 \
      "prmt.b32 high, " scratch                 \
      ", 0x64646464, 0x4342;\n"                 \
      "mov.b32 magic, 0x64806480;\n"            \
      "sub.f16x2 %0, low, magic;\n"             \
      "sub.f16x2 %1, high, magic; }"            \
      : "=r"((dst)[0]), "=r"((dst)[1])          \
      : "r"((src)[0]))
#endif

__host__ __device__ inline unsigned pack_bytes(const signed char* lanes) {
  unsigned word = 0;
  for (int i = 0; i < 4; ++i)
    word |= static_cast<unsigned>(static_cast<unsigned char>(lanes[i])) << (8 * i);
  return word;
}

// A negative lane is sign-extended, and its ones cover the lanes above it.
__host__ __device__ inline unsigned pack_signed_chars(const signed char* lanes) {
  unsigned word = 0;
  for (int i = 0; i < 4; ++i) word |= static_cast<unsigned>(static_cast<int>(lanes[i])) << (8 * i);
  return word;
}

// Truncates and clamps, as the GPU's cast does.
__host__ __device__ inline int int_from(float x) {
#ifndef __CUDA_ARCH__
  if (x != x) return 0;
  if (x >= 0x1p31F) return 0x7fffffff;
  if (x <= -0x1p31F) return -0x7fffffff - 1;
#endif
  return static_cast<int>(x);
}

template <class Number>
__host__ __device__ inline float through_half(Number x) {
  return float_from(half_from(x));
}

}  // namespace subjects
