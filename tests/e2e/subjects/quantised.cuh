// Routines in the shapes that quantisation libraries use. Each takes its fault as an argument.
#pragma once

#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math.h>

#define ROUTINE __host__ __device__ inline

ROUTINE half2 as_half2(unsigned bits) {
  return __half2_raw{(unsigned short)bits, (unsigned short)(bits >> 16)};
}

// Nibbles at bits 0, 16, 4 and 20 become the low bits of 1024 or of 64, which is then taken away.
ROUTINE void unpack_nibbles(unsigned q, int low_offset, int high_offset, half2* out) {
  out[0] = __hsub2(as_half2((q & 0x000f000f) | 0x64006400), __float2half2_rn(1024 + low_offset));
  out[1] = __hsub2(as_half2((q & 0x00f000f0) | 0x54005400), __float2half2_rn(64 + high_offset));
}

// The fields are moved and the exponent is not rebiased, so results are 2^-8 too small.
ROUTINE unsigned unpack_e4m3(unsigned q, unsigned magnitudes) {
  return (q & 0x80008000) | (q & magnitudes) >> 1;
}

ROUTINE unsigned char to_e4m3(float x) {
  return __nv_cvt_float_to_fp8(x, __NV_SATFINITE, __NV_E4M3);
}

ROUTINE float from_e4m3(unsigned char code) {
  return __half2float(__nv_cvt_fp8_to_halfraw(code, __NV_E4M3));
}

ROUTINE signed char clamp_to_i8(float x) { return (signed char)fminf(fmaxf(x, -128), 127); }

ROUTINE float flushed(float x) { return fabsf(x) < 0x1p-126f ? copysignf(0, x) : x; }
