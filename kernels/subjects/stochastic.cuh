// The subjects of cases/stochastic.json. The software ones work in float arithmetic, and share
// nothing with the oracle.
#pragma once

namespace subjects {

// A saturating target: its fraction bits, least normal exponent, largest code and lane width.
template <int Fraction, int LeastExponent, unsigned Largest, int Bits>
struct Small {
  static constexpr int bits = Bits;
  static constexpr int stride = Bits == 6 ? 8 : Bits;

  // Adds `draw`, in units of 2^-DrawBits of the target's spacing, and truncates.
  template <int DrawBits>
  __host__ __device__ static unsigned round(float x, unsigned draw) {
    unsigned word;
    memcpy(&word, &x, sizeof word);
    if (x != x) return Bits < 8 ? Largest : (1U << (Bits - 1)) - 1;
    const int exponent = static_cast<int>(word >> 23 & 255) - 127;
    const int binade = exponent < LeastExponent ? LeastExponent : exponent > 100 ? 100 : exponent;
    const unsigned scale_word = static_cast<unsigned>(127 + Fraction - binade) << 23;
    float scale;
    memcpy(&scale, &scale_word, sizeof scale);
    const float spacings = exponent > 100 ? 0 : (x < 0 ? -x : x) * scale;
    const unsigned fine = static_cast<unsigned>(spacings * (1 << DrawBits)) + draw;
    const unsigned code =
        (static_cast<unsigned>(binade - LeastExponent) << Fraction) + (fine >> DrawBits);
    return (word >> 31) << (Bits - 1) | (code < Largest ? code : Largest);
  }
};

using e4m3 = Small<3, -6, 0x7e, 8>;
using e2m3 = Small<3, 0, 0x1f, 6>;
using e2m1 = Small<1, 0, 0x7, 4>;
using f16 = Small<10, -14, 0x7bff, 16>;

__host__ __device__ inline unsigned mirrored(unsigned half_word) {
#ifdef __CUDA_ARCH__
  return __brev(half_word) >> 16;
#else
  unsigned mirror = 0;
  for (int bit = 0; bit < 16; ++bit) mirror |= (half_word >> bit & 1) << (15 - bit);
  return mirror;
#endif
}

// Two ways to do cvt.rs on four operands. x[0] is the last operand, and lands lowest.
struct software {
  template <class To>
  __host__ __device__ static unsigned x4(const float* x, unsigned rbits) {
    const unsigned byte[] = {rbits & 255, rbits >> 8 & 255, rbits >> 16 & 255, rbits >> 24};
    const unsigned low = byte[To::bits == 4 ? 2 : 1] << 8 | byte[0];
    const unsigned high = byte[3] << 8 | byte[To::bits == 4 ? 1 : 2];
    const unsigned draws[] = {low, mirrored(low), high, mirrored(high)};
    unsigned packed = 0;
    for (int i = 0; i < 4; ++i)
      packed |= To::template round<16>(x[i], draws[i]) << (i * To::stride);
    return packed;
  }
};

#ifdef __CUDA_ARCH__
struct hardware {
  template <class To>
  __device__ static unsigned x4(const float* x, unsigned rbits) {
    if constexpr (To::bits == 4) {
      unsigned short packed;
      asm("cvt.rs.satfinite.e2m1x4.f32 %0, {%1, %2, %3, %4}, %5;"
          : "=h"(packed)
          : "f"(x[3]), "f"(x[2]), "f"(x[1]), "f"(x[0]), "r"(rbits));
      return packed;
    } else {
      unsigned packed;
      asm("cvt.rs.satfinite.e4m3x4.f32 %0, {%1, %2, %3, %4}, %5;"
          : "=r"(packed)
          : "f"(x[3]), "f"(x[2]), "f"(x[1]), "f"(x[0]), "r"(rbits));
      return packed;
    }
  }
};
#endif

// Each run of `Share` lanes takes one word. Fewer than four lanes pad the instruction with zeros.
template <class Way, class To, int Lanes, int Share>
__host__ __device__ inline void share_words(const float* src, unsigned* dst,
                                            const unsigned* rbits) {
  constexpr int group = Share < 4 ? Share : 4;
  for (int lane = 0; lane < Lanes; lane += group) {
    float operands[4] = {};
    for (int i = 0; i < group; ++i) operands[i] = src[lane + i];
    const unsigned packed = Way::template x4<To>(operands, rbits[lane / Share]);
    const int at = lane * To::stride;
    dst[at / 32] = (at % 32 == 0 ? 0 : dst[at / 32]) | packed << (at % 32);
  }
}

// A counter-based generator, as a kernel would keep beside its data.
__host__ __device__ inline unsigned draw_word(unsigned seed, unsigned counter) {
  unsigned state = seed + 0x9e3779b9U * (counter + 1);
  state = (state ^ state >> 16) * 0x7feb352dU;
  state = (state ^ state >> 15) * 0x846ca68bU;
  return state ^ state >> 16;
}

enum class Draws { independent, reused };

// A `mask` that clears the high bits of a draw is a fault: what is left is added too low.
template <class Way, class To, int Lanes, Draws Kind = Draws::independent>
__host__ __device__ inline void from_generator(const float* src, unsigned* dst, unsigned seed,
                                               unsigned mask = ~0U) {
  unsigned words[Lanes];
  for (int lane = 0; lane < Lanes; ++lane)
    words[lane] = draw_word(seed, Kind == Draws::reused ? 0 : lane) & mask;
  share_words<Way, To, Lanes, 1>(src, dst, words);
}

}  // namespace subjects
