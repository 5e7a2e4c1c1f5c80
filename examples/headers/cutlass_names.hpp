// CUTLASS's types under the names that case files use, so that a matrix can fill them in.
#pragma once

#include "cutlass/numeric_conversion.h"

using f32 = float;
using f16 = cutlass::half_t;
using bf16 = cutlass::bfloat16_t;
using e4m3 = cutlass::float_e4m3_t;
using e5m2 = cutlass::float_e5m2_t;
using e2m1 = cutlass::float_e2m1_t;
using i2 = cutlass::int2b_t;
using i4 = cutlass::int4b_t;
using u4 = cutlass::uint4b_t;
using i8 = int8_t;
using i32 = int32_t;
using Round = cutlass::FloatRoundStyle;

template <class To, class From, int N, Round Style = Round::round_to_nearest>
CUTLASS_HOST_DEVICE void convert(void* src, void* dst) {
  cutlass::NumericArrayConverter<To, From, N, Style> converter;
  *static_cast<cutlass::Array<To, N>*>(dst) =
      converter(*static_cast<cutlass::Array<From, N>*>(src));
}
