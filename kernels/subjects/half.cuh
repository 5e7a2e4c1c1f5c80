// f16 for subjects that run on both devices: the instruction on a GPU, and float arithmetic on the
// host. Nothing here comes from the oracle.
#pragma once

namespace subjects {

using HalfBits = unsigned short;

__host__ __device__ inline HalfBits half_from(double x) {
#ifdef __CUDA_ARCH__
  HalfBits half;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(x));
  return half;
#else
  if (x != x) return 0x7e00;
  const int sign = __builtin_signbit(x) ? 0x8000 : 0;
  const double magnitude = __builtin_fabs(x);
  if (magnitude >= 65520) return static_cast<HalfBits>(sign | 0x7c00);
  const int exponent = magnitude < 0x1p-14 ? -14 : __builtin_ilogb(magnitude);
  const int units = static_cast<int>(__builtin_rint(__builtin_ldexp(magnitude, 10 - exponent)));
  return static_cast<HalfBits>(sign | (((exponent + 14) << 10) + units));
#endif
}

__host__ __device__ inline HalfBits half_from(float x) {
#ifdef __CUDA_ARCH__
  HalfBits half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
#else
  return half_from(static_cast<double>(x));
#endif
}

__host__ __device__ inline HalfBits half_from(int x) {
#ifdef __CUDA_ARCH__
  HalfBits half;
  asm("cvt.rn.f16.s32 %0, %1;" : "=h"(half) : "r"(x));
  return half;
#else
  return half_from(static_cast<double>(x));
#endif
}

__host__ __device__ inline float float_from(HalfBits half) {
#ifdef __CUDA_ARCH__
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half));
  return x;
#else
  const int field = half >> 10 & 31;
  const int fraction = half & 1023;
  const float finite =
      __builtin_ldexpf(static_cast<float>(field == 0 ? 2 * fraction : 1024 + fraction), field - 25);
  const float magnitude = field != 31     ? finite
                          : fraction == 0 ? __builtin_inff()
                                          : __builtin_nanf("");
  return half >> 15 != 0 ? -magnitude : magnitude;
#endif
}

// Not a plain cast: NVVM folds that to infinity for some constant NaNs.
__host__ __device__ inline float float_from(double x) {
#ifdef __CUDA_ARCH__
  float narrow;
  asm("cvt.rn.f32.f64 %0, %1;" : "=f"(narrow) : "d"(x));
  return narrow;
#else
  return static_cast<float>(x);
#endif
}

// Both halves of a word, each less those of another.
__host__ __device__ inline unsigned subtract_halves(unsigned a, unsigned b) {
#ifdef __CUDA_ARCH__
  asm("sub.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#else
  const auto difference = [&](int shift) {
    const float x = float_from(static_cast<HalfBits>(a >> shift));
    const float y = float_from(static_cast<HalfBits>(b >> shift));
    return static_cast<unsigned>(half_from(x - y)) << shift;
  };
  return difference(0) | difference(16);
#endif
}

}  // namespace subjects
