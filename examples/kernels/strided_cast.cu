// A cast in the shape that candle gives its kernels: the count, a description of the source's
// layout, and then the arrays. `layout` holds the sizes of `rank` dimensions and then their
// strides.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ size_t place_of(size_t element, size_t rank, const size_t* layout) {
  if (layout == nullptr) return element;
  size_t place = 0;
  for (size_t axis = rank; axis-- > 0; element /= layout[axis]) {
    place += element % layout[axis] * layout[rank + axis];
  }
  return place;
}

template <class From, class To>
__global__ void cast(size_t n, size_t rank, const size_t* layout, const From* in, To* out) {
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n; i += threads) {
    out[i] = static_cast<To>(in[place_of(i, rank, layout)]);
  }
}
