// Whole kernels from bf16 to MXFP4, with scales in tiles of 128 rows by 4 columns.
#include "blocks.cuh"

namespace {

// Threads go through the scales in the order that they are stored, padding included.
template <bool ClearsPadding>
__device__ void to_tiled_mxfp4(const unsigned* src, unsigned* dst, unsigned char* scales,
                               unsigned rows, unsigned columns) {
  using namespace subjects::blocks;
  const unsigned tiles_across = (columns + 3) / 4;
  const unsigned count = (rows + 127) / 128 * tiles_across * 512;
  for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < count;
       at += gridDim.x * blockDim.x) {
    const unsigned row = at / 512 / tiles_across * 128 + at % 16 / 4 * 32 + at % 512 / 16;
    const unsigned column = at / 512 % tiles_across * 4 + at % 4;
    if (row < rows && column < columns) {
      const unsigned long long block = 1ULL * row * columns + column;
      scales[at] = to_mx<bf16, e2m1>(src + 16 * block, dst + 4 * block);
    } else if (ClearsPadding) {
      scales[at] = 0;
    }
  }
}

}  // namespace

extern "C" __global__ void clears_padding(const unsigned* src, unsigned* dst, unsigned char* scales,
                                          unsigned rows, unsigned columns) {
  to_tiled_mxfp4<true>(src, dst, scales, rows, columns);
}

extern "C" __global__ void skips_padding(const unsigned* src, unsigned* dst, unsigned char* scales,
                                         unsigned rows, unsigned columns) {
  to_tiled_mxfp4<false>(src, dst, scales, rows, columns);
}
