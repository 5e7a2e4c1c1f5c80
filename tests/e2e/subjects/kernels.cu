// Whole kernels from f32 to f16, unless the name says otherwise. Most have one fault.
#include <cuda_fp16.h>

__device__ size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

extern "C" __global__ void sound(const float* in, __half* out, size_t n) {
  if (const size_t i = thread_index(); i < n) out[i] = __float2half_rn(in[i]);
}

namespace lib {
template <class To>
__global__ void generic(const float* in, To* out, unsigned n) {
  if (const size_t i = thread_index(); i < n) out[i] = static_cast<To>(in[i]);
}
template __global__ void generic(const float*, __half*, unsigned);
template __global__ void generic(const float*, double*, unsigned);
}  // namespace lib

__global__ void with_extras(int n, __half* out, float one, const float* in, bool enabled) {
  if (const size_t i = thread_index(); i < n && enabled) out[i] = __float2half_rn(in[i] * one);
}

__global__ void scaled(const float* in, __half* out, size_t n, float scale) {
  if (const size_t i = thread_index(); i < n) out[i] = __float2half_rn(__fmul_rn(in[i], scale));
}

__global__ void one_wrong_value(const float* in, __half* out, size_t n) {
  const size_t i = thread_index();
  if (i < n) out[i] = __float2half_rn(__float_as_uint(in[i]) == 0x4123a5c7 ? 0 : in[i]);
}

__global__ void unbounded(const float* in, __half* out) {
  out[thread_index()] = __float2half_rn(in[thread_index()]);
}

__global__ void one_too_far(const float* in, __half* out, size_t n) {
  if (const size_t i = thread_index(); i <= n) out[i] = __float2half_rn(in[i]);
}

__global__ void leaves_zeros_unwritten(const float* in, __half* out, size_t n) {
  if (const size_t i = thread_index(); i < n && in[i] != 0) out[i] = __float2half_rn(in[i]);
}

__global__ void changes_one_input(float* in, __half* out, size_t n) {
  const size_t i = thread_index();
  if (i >= n) return;
  out[i] = __float2half_rn(in[i]);
  if (__float_as_uint(in[i]) == 0x4123a5c7) in[i] = 0;
}

__global__ void narrow_index(const float* in, __half* out, size_t n) {
  const int i = static_cast<int>(thread_index());
  if (i >= 0 && i < n) out[i] = __float2half_rn(in[i]);
}

enum Tail { kept, dropped, truncated };

template <Tail tail>
__global__ void by_fours(const float* in, __half* out, size_t n) {
  const size_t i = 4 * thread_index();
  if (i + 4 <= n) {
    const float4 four = *reinterpret_cast<const float4*>(in + i);
    *reinterpret_cast<__half2*>(out + i) = __floats2half2_rn(four.x, four.y);
    *reinterpret_cast<__half2*>(out + i + 2) = __floats2half2_rn(four.z, four.w);
    return;
  }
  for (size_t j = i; j < n && tail != dropped; ++j) {
    out[j] = tail == truncated ? __float2half_rz(in[j]) : __float2half_rn(in[j]);
  }
}

template <bool minds_dst_stride>
__global__ void by_rows(const float* in, __half* out, int cols, int in_stride, int out_stride) {
  const size_t row = blockIdx.x;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    out[row * (minds_dst_stride ? out_stride : cols) + col] =
        __float2half_rn(in[row * in_stride + col]);
  }
}

template <bool swaps>
__global__ void i32_to_i4(const int* in, unsigned char* out, size_t n) {
  const size_t i = 2 * thread_index();
  if (i >= n) return;
  const int first = in[i] & 15;
  const int second = i + 1 < n ? in[i + 1] & 15 : 0;
  out[i / 2] = swaps ? first << 4 | second : second << 4 | first;
}

__global__ void u4_to_f16(const unsigned char* in, __half* out, size_t n) {
  if (const size_t i = thread_index(); i < n) out[i] = __int2half_rn(in[i / 2] >> i % 2 * 4 & 15);
}

template <int shift>
__global__ void stochastic_bf16(const unsigned* in, unsigned short* out, const unsigned* rbits,
                                size_t n) {
  if (const size_t i = thread_index(); i < n) out[i] = (in[i] + (rbits[i] >> shift & 0xffff)) >> 16;
}

template <int sign>
__global__ void dequantise(const unsigned char* in, __half* out, size_t n, int zero_point) {
  if (const size_t i = thread_index(); i < n) out[i] = __int2half_rn(in[i] + sign * zero_point);
}
