// The documented edge rules, with results worked out from the formats' definitions.
#include <cstdint>

#include "catch.hpp"
#include "convcheck/batch.hpp"

namespace convcheck::testing {
namespace {

using formats::bf16, formats::e2m1, formats::e4m3, formats::e4m3fnuz, formats::e5m2, formats::e8m0;
using formats::f16, formats::f32, formats::f64, formats::i32, formats::i8;
using enum Rounding;

constexpr u32 f32_infinity = 0x7f800000;
constexpr u32 f32_nan = 0x7fc00000;

constexpr u32 from_f32(const Step& step, u32 code, u32 random = 0) {
  return convert(f32, step, code, random);
}

static_assert(from_f32({f16}, 0x3f800000) == 0x3c00, "The oracle works at compile time");

}  // namespace

TEST_CASE("f32 to e4m3: the tie at 464 rounds to 448, and anything above overflows") {
  CHECK(from_f32({e4m3}, 0x43e80000) == 0x7e);
  CHECK(from_f32({e4m3}, 0x43e80001) == 0x7f);
  CHECK(from_f32({e4m3, nearest_even, Saturation::finite}, 0x43e80001) == 0x7e);
}

TEST_CASE("an infinity is clamped by finite and kept by keep_inf") {
  CHECK(from_f32({e5m2, nearest_even, Saturation::finite}, f32_infinity) == 0x7b);
  CHECK(from_f32({e5m2, nearest_even, Saturation::keep_inf}, f32_infinity) == 0x7c);
  CHECK(from_f32({e5m2, nearest_even, Saturation::keep_inf}, 0x7f7fffff) == 0x7b);
  CHECK(from_f32({e4m3fnuz, nearest_even, Saturation::keep_inf}, f32_infinity) == 0x80);
}

TEST_CASE("e8m0 takes the magnitude, rounds a tie up, and has no zero") {
  CHECK(from_f32({e8m0, toward_positive}, 0xc0400000) == 129);
  CHECK(from_f32({e8m0}, 0x3fc00000) == 128);
  CHECK(from_f32({e8m0}, 0x40400000) == 129);
  CHECK(from_f32({e8m0, toward_positive}, 0) == 0);
  CHECK(from_f32({e8m0, toward_positive}, 0x00400001) == 1);
}

TEST_CASE("a NaN that the target lacks gives 0 or the largest value, and is reported as lost") {
  CHECK(from_f32({i32}, f32_nan) == 0);
  CHECK(from_f32({e2m1}, f32_nan | 0x80000000) == 0x7);
  CHECK(convert(Conversion{f32, 2, {{e2m1}, {f32}}}, f32_nan).lost_nan);
  CHECK_FALSE(convert(Conversion{f32, 2, {{f16}, {f32}}}, f32_nan).lost_nan);
  CHECK_FALSE(
      convert(Conversion{f32, 1, {{e2m1, nearest_even, Saturation::unit}}}, f32_nan).lost_nan);
}

TEST_CASE("an infinity clamps into an integer even where numbers wrap") {
  CHECK(from_f32({i8, toward_zero}, 0x43960000) == 300 - 256);
  CHECK(from_f32({i8, toward_zero}, f32_infinity) == 127);
}

TEST_CASE("where a whole word is dropped, its top bit is still the half") {
  // The least values are 2^32 and 2^64.
  constexpr Format past_u32{.exponent_bits = 4, .fraction_bits = 3, .bias = -34};
  constexpr Format past_u64{.exponent_bits = 4, .fraction_bits = 3, .bias = -66};
  CHECK(convert(formats::u32, {past_u32}, 0x80000000U) == 0);
  CHECK(convert(formats::u32, {past_u32}, 0x80000001U) == 1);
  CHECK(convert(formats::u64, {past_u64}, 0x8000000000000000ULL) == 0);
  CHECK(convert(formats::u64, {past_u64}, 0x8000000000000001ULL) == 1);
}

TEST_CASE("going through f32 rounds twice") {
  const u64 code = 0x3ff0020000001000;  // 1 + 2^-11 + 2^-40
  CHECK(convert(Conversion{f64, 1, {{f16}}}, code).code == 0x3c01);
  CHECK(convert(Conversion{f64, 2, {{f32}, {f16}}}, code).code == 0x3c00);
}

TEST_CASE("stochastic rounding moves away from zero when the random bits carry") {
  CHECK(from_f32({bf16, stochastic}, 0xbf804000, 0xbfffffff) == 0xbf80);
  CHECK(from_f32({bf16, stochastic}, 0xbf804000, 0xc0000000) == 0xbf81);
}

TEST_CASE("a batch of any length gives the scalar results and writes nothing beyond them") {
  for (const Conversion& conversion :
       {Conversion{f16, 1, {{e4m3}}}, Conversion{f16, 2, {{f64}, {e5m2}}}}) {
    for (const std::size_t count : {0, 1, 7, 8, 9, 15, 16, 17, 1023, 1024, 1025, 3001}) {
      std::vector<std::uint16_t> codes(count);
      std::vector<std::uint8_t> wanted(count + 1, 0xa5);
      for (std::size_t i = 0; i < count; ++i) {
        codes[i] = static_cast<std::uint16_t>(i * 40503);
        wanted[i] = static_cast<std::uint8_t>(convert<u64>(conversion, codes[i]).code);
      }
      std::vector<std::uint8_t> results(count + 1, 0xa5);
      convert_batch(conversion, codes.data(), results.data(), count);
      CHECK(results == wanted);
      convert_batch(conversion, codes.data(), codes.data(), count);
      CHECK(std::equal(codes.begin(), codes.end(), wanted.begin()));
    }
  }
}

}  // namespace convcheck::testing
