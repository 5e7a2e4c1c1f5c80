// The C++ type of each format, so that a matrix can write type::{from}.
#pragma once

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct float2;
struct float4;
struct double2;
struct double4;

namespace type {

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;
using f16x2 = __half2;
using bf16x2 = __nv_bfloat162;
using f32x2 = float2;
using f64x2 = double2;
using f32x4 = float4;
using f64x4 = double4;

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

// Other spellings of i64 and u64, for the overloads that take `long`.
using int64 = long;
using uint64 = unsigned long;

}  // namespace type
