// Kernels with row-major scales and a thread for each block.
#include "../../../kernels/subjects/blocks.cuh"

using namespace subjects::blocks;

__device__ unsigned block_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void quantise(const unsigned* src, unsigned* dst, unsigned char* scales,
                         const float* tensor, unsigned blocks) {
  const unsigned at = block_number();
  if (at < blocks) scales[at] = to_nvfp4<bf16, Nv::folded>(src + 8 * at, *tensor, dst + 2 * at);
}

__global__ void dequantise(const unsigned* src, const unsigned char* scales, unsigned* dst,
                           unsigned blocks) {
  const unsigned at = block_number();
  if (at < blocks) from_mx<e2m1, f32>(src + 4 * at, scales[at], dst + 32 * at);
}

__global__ void writes_a_scale_too_many(const unsigned* src, unsigned* dst, unsigned char* scales,
                                        unsigned blocks) {
  const unsigned at = block_number();
  if (at < blocks) scales[at] = to_mx<f32, e4m3>(src + 32 * at, dst + 8 * at);
  if (at == blocks) scales[at] = 0;
}

// Only a sweep's arrays are this long.
__global__ void wrong_far_in(const unsigned* src, unsigned* dst, unsigned char* scales,
                             unsigned blocks) {
  const unsigned at = block_number();
  if (at < blocks)
    scales[at] = to_mx<f32, e4m3>(src + 32 * at, dst + 8 * at) ^ (at == 1000003 ? 1 : 0);
}
