// Kernels whose faults lie in what surrounds a value, and kernels with unusual arguments.
#include <cuda_fp16.h>

__device__ size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

enum Fill { whole, by_threads_in_range, never };

// From u8 to f16, through a table in shared memory.
template <Fill fill>
__global__ void by_table(const unsigned char* in, __half* out, size_t n) {
  __shared__ volatile unsigned short table[256];
  const size_t i = thread_index();
  if (fill == whole || (fill == by_threads_in_range && i < n))
    table[threadIdx.x] = __half_as_ushort(__int2half_rn(threadIdx.x));
  __syncthreads();
  if (i < n) out[i] = __ushort_as_half(table[in[i]]);
}

__global__ void drops_a_long_end(const float* in, __half* out, size_t n) {
  if (const size_t i = thread_index(); i < (n > 1 << 20 ? n / 8 * 8 : n)) out[i] = in[i];
}

// The index is right, and the offset in bytes wraps.
template <class Length>
__global__ void narrow_offset(const float* in, __half* out, Length n) {
  const size_t i = thread_index();
  const auto offset = static_cast<unsigned>(i / 2 * sizeof(float));
  const auto* pair = reinterpret_cast<const char*>(in) + size_t{2} * offset;
  if (i < n) out[i] = reinterpret_cast<const float*>(pair)[i % 2];
}

template <int Shift>
__global__ void reads_a_neighbour(const volatile float* in, __half* out, size_t n) {
  const size_t i = thread_index();
  if (i >= n) return;
  static_cast<void>(+in[i + Shift]);
  out[i] = in[i];
}

// It loads four at a time even in the tail, which is safe where arrays are aligned for that.
__global__ void loads_whole_vectors(const volatile float* in, __half* out, size_t n) {
  const size_t i = thread_index();
  if (i >= n) return;
  static_cast<void>(+in[i | 3]);
  out[i] = in[i];
}

template <class ZeroPoint>
__global__ void follows_zero_point(const unsigned char* in, __half* out,
                                   const ZeroPoint* zero_point, int n) {
  if (const size_t i = thread_index(); i < n) out[i] = static_cast<float>(in[i] - *zero_point);
}

extern "C" __global__ void wide_zero_point(const unsigned char* in, __half* out, long zero_point,
                                           int n) {
  if (const size_t i = thread_index(); i < n) out[i] = static_cast<float>(in[i] - zero_point);
}

struct View {
  bool is_enabled;
  const float* data;
  uint3 step;
  long length;
  float one;
};

__global__ void takes_a_struct(View in, __half* out) {
  const size_t i = thread_index();
  if (in.is_enabled && i < in.length) out[i * in.step.x] = in.data[i * in.step.z] * in.one;
}

__global__ void takes_pitches(const char* in, char* out, int cols, size_t in_pitch,
                              size_t out_pitch) {
  const auto* from = reinterpret_cast<const float*>(in + blockIdx.x * in_pitch);
  auto* to = reinterpret_cast<__half*>(out + blockIdx.x * out_pitch);
  for (int col = threadIdx.x; col < cols; col += blockDim.x) to[col] = from[col];
}
