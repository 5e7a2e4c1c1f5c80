// The built-in formats.
#pragma once

#include "convcheck/format.hpp"

namespace convcheck::formats {

inline constexpr Format f64{
    .exponent_bits = 11, .fraction_bits = 52, .bias = 1023, .specials = Specials::ieee};
inline constexpr Format f32{
    .exponent_bits = 8, .fraction_bits = 23, .bias = 127, .specials = Specials::ieee};
inline constexpr Format tf32{.exponent_bits = 8,
                             .fraction_bits = 10,
                             .bias = 127,
                             .specials = Specials::ieee,
                             .padding_bits = 13};
inline constexpr Format f16{
    .exponent_bits = 5, .fraction_bits = 10, .bias = 15, .specials = Specials::ieee};
inline constexpr Format bf16{
    .exponent_bits = 8, .fraction_bits = 7, .bias = 127, .specials = Specials::ieee};
inline constexpr Format e4m3{
    .exponent_bits = 4, .fraction_bits = 3, .bias = 7, .specials = Specials::nan_at_all_ones};
inline constexpr Format e5m2{
    .exponent_bits = 5, .fraction_bits = 2, .bias = 15, .specials = Specials::ieee};
inline constexpr Format e4m3fnuz{
    .exponent_bits = 4, .fraction_bits = 3, .bias = 8, .specials = Specials::nan_at_negative_zero};
inline constexpr Format e5m2fnuz{
    .exponent_bits = 5, .fraction_bits = 2, .bias = 16, .specials = Specials::nan_at_negative_zero};
inline constexpr Format e2m3{
    .exponent_bits = 2, .fraction_bits = 3, .bias = 1, .specials = Specials::none};
inline constexpr Format e3m2{
    .exponent_bits = 3, .fraction_bits = 2, .bias = 3, .specials = Specials::none};
inline constexpr Format e2m1{
    .exponent_bits = 2, .fraction_bits = 1, .bias = 1, .specials = Specials::none};
inline constexpr Format e8m0{.exponent_bits = 8,
                             .fraction_bits = 0,
                             .bias = 127,
                             .specials = Specials::nan_at_all_ones,
                             .is_signed = false,
                             .has_zero = false};
inline constexpr Format ue4m3{.exponent_bits = 4,
                              .fraction_bits = 3,
                              .bias = 7,
                              .specials = Specials::nan_at_all_ones,
                              .is_signed = false};
inline constexpr Format ue5m3{.exponent_bits = 5,
                              .fraction_bits = 3,
                              .bias = 15,
                              .specials = Specials::nan_at_all_ones,
                              .is_signed = false};

inline constexpr Format i2{.integer_bits = 2};
inline constexpr Format i4{.integer_bits = 4};
inline constexpr Format i8{.integer_bits = 8};
inline constexpr Format i16{.integer_bits = 16};
inline constexpr Format i32{.integer_bits = 32};
inline constexpr Format i64{.integer_bits = 64};
inline constexpr Format u2{.integer_bits = 2, .is_signed = false};
inline constexpr Format u4{.integer_bits = 4, .is_signed = false};
inline constexpr Format u8{.integer_bits = 8, .is_signed = false};
inline constexpr Format u16{.integer_bits = 16, .is_signed = false};
inline constexpr Format u32{.integer_bits = 32, .is_signed = false};
inline constexpr Format u64{.integer_bits = 64, .is_signed = false};

static_assert(largest_finite_code(f32) == 0x7f7fffff && infinity_code(f16) == 0x7c00);
static_assert(largest_finite_code(e4m3) == 0x7e && max_exponent(e4m3) == 8);
static_assert(largest_finite_code(e4m3fnuz) == 0x7f && nan_code(e4m3fnuz) == 0x80);
static_assert(min_exponent(e8m0) == -127 && max_exponent(e8m0) == 127);
static_assert(largest_finite_code(ue5m3) == 0xfe && max_exponent(ue5m3) == 16);
static_assert(largest_finite_code(i8) == 127 && largest_finite_code(u8) == 255);

}  // namespace convcheck::formats
