// The least that a user would compile to call the same routine.
#include "cutlass_names.hpp"

__global__ void alone(void* src, void* dst) { convert<f16, f32, 1>(src, dst); }
