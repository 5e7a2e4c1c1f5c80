// The whole kernels that gpu_arrays.py times: one element a thread.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

extern "C" __global__ void to_f16(const float* in, __half* out, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = __float2half_rn(in[i]);
}

extern "C" __global__ void to_e4m3(const float* in, __nv_fp8_storage_t* out, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = __nv_cvt_float_to_fp8(in[i], __NV_SATFINITE, __NV_E4M3);
}
