// The kernels of kernels/self_test.json. A thread makes one call.
#include "self_test.cuh"

template <class Kind>
__device__ void call_in_arrays(void* src, void* dst, unsigned char* scales, unsigned calls) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= calls) return;
  self_test::call<Kind>(static_cast<typename Kind::Src*>(src) + at * Kind::src_items,
                        static_cast<typename Kind::Dst*>(dst) + at * Kind::dst_items, scales + at,
                        nullptr);
}

extern "C" __global__ void each_lane(void* src, void* dst, unsigned char* scales, unsigned calls) {
  call_in_arrays<self_test::each_lane>(src, dst, scales, calls);
}

extern "C" __global__ void whole_register(void* src, void* dst, unsigned char* scales,
                                          unsigned calls) {
  call_in_arrays<self_test::whole_register>(src, dst, scales, calls);
}

extern "C" __global__ void directed(void* src, void* dst, unsigned char* scales, unsigned calls) {
  call_in_arrays<self_test::directed>(src, dst, scales, calls);
}

extern "C" __global__ void blocks(void* src, void* dst, unsigned char* scales, unsigned calls) {
  call_in_arrays<self_test::blocks>(src, dst, scales, calls);
}
