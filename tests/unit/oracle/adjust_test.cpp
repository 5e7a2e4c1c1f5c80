#include "convcheck/adjust.hpp"

#include <mpfr.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>
#include <vector>

#include "catch.hpp"

namespace convcheck {
namespace {

// MPFR's exponent is unbounded, so a 24-bit result says whether a flush takes it. A quotient
// of 24-bit numbers is never within 200 bits of a tie that it misses, so `wide` rounds soundly.
float mpfr_result(bool divides, u32 a_code, u32 b_code, bool flush) {
  MPFR_DECL_INIT(a, 24);
  MPFR_DECL_INIT(b, 24);
  MPFR_DECL_INIT(narrow, 24);
  MPFR_DECL_INIT(wide, 200);
  const auto load = [&](mpfr_ptr into, u32 code) {
    const auto value = std::bit_cast<float>(code);
    mpfr_set_flt(into, flush && std::abs(value) < FLT_MIN ? value * 0 : value, MPFR_RNDN);
  };
  load(a, a_code);
  load(b, b_code);
  const auto operation = divides ? mpfr_div : mpfr_mul;
  operation(narrow, a, b, MPFR_RNDN);
  const double rounded = mpfr_get_d(narrow, MPFR_RNDN);
  if (flush && std::abs(rounded) < FLT_MIN) return static_cast<float>(rounded * 0);
  operation(wide, a, b, MPFR_RNDN);
  return mpfr_get_flt(wide, MPFR_RNDN);
}

std::vector<u32> telling_codes() {
  std::vector<u32> codes;
  std::mt19937 random;  // NOLINT(cert-msc51-cpp): the same codes on every run.
  for (const u32 field : {0, 1, 2, 24, 64, 103, 126, 127, 128, 150, 190, 253, 254, 255}) {
    for (const u32 fraction : {0, 1, 2, 3, 0x800, 0x400000, 0x400001, 0x7ffffe, 0x7fffff}) {
      codes.push_back(field << 23 | fraction);
      codes.push_back(1U << 31 | field << 23 | fraction);
    }
  }
  for (int i = 0; i < 250; ++i) codes.push_back(static_cast<u32>(random()));
  return codes;
}

u64 adjusted(const Format& from, const Step& step, const Adjustment& adjustment, u64 code,
             Operands operands = {}) {
  return finish(before_last_step({from, 1, {step}}, adjustment, code, operands), step, 0).code;
}

u32 bits_of(float value) { return std::bit_cast<u32>(value); }

}  // namespace

TEST_CASE("f32 products and quotients agree with MPFR, flushed or not", "[oracle]") {
  const bool divides = GENERATE(false, true);
  const bool flush = GENERATE(false, true);
  const std::vector<u32> codes = telling_codes();
  for (const u32 a : codes) {
    for (const u32 b : codes) {
      const float want = mpfr_result(divides, a, b, flush);
      const u32 got = divides ? divide_f32(a, b, flush) : multiply_f32(a, b, flush);
      if (std::isnan(want) ? is_nan(formats::f32, got) : got == bits_of(want)) continue;
      FAIL(std::hex << a << (divides ? " / " : " * ") << b << " gave " << got << ", flush "
                    << flush);
    }
  }
  CHECK(multiply_f32(0x00800000, 0x3f7fffff, flush) == (flush ? 0 : 0x00800000));
}

TEST_CASE("a result scale costs no second rounding", "[oracle]") {
  std::mt19937_64 random;  // NOLINT(cert-msc51-cpp)
  for (const Format& to : {formats::f16, formats::bf16, formats::e8m0, formats::i16}) {
    for (const int exponent : {-140, -20, -1, 3, 120}) {
      for (int i = 0; i < 20'000; ++i) {
        const Step step{to, static_cast<Rounding>(i % 6), Saturation::finite};
        const auto code = static_cast<u32>(random() >> (i % 3 * 20));
        const auto by_f64 = [&](double value) {
          return convert(formats::f64, step, std::bit_cast<u64>(std::ldexp(value, exponent)));
        };
        const Adjustment adjustment{.result_exponent = exponent};
        if (adjusted(formats::f32, step, adjustment, code) != by_f64(std::bit_cast<float>(code)) ||
            adjusted(formats::i32, step, adjustment, code) != by_f64(static_cast<int>(code))) {
          FAIL(std::hex << code << std::dec << " times 2^" << exponent << ", mode " << i % 6);
        }
      }
    }
  }
  CHECK(adjusted(formats::e4m3, {formats::f16}, {.result_exponent = -8}, 0x01) == 0x0080);
}

TEST_CASE("a scaled 64-bit source keeps its sign", "[oracle]") {
  constexpr u64 top = 1ULL << 63;
  const Step to_f32{formats::f32};
  CHECK(adjusted(formats::u64, to_f32, {.result_exponent = -64}, top) == bits_of(0.5F));
  CHECK(adjusted(formats::i64, to_f32, {.result_exponent = -64}, top) == bits_of(-0.5F));
  CHECK(adjusted(formats::u64, to_f32, {.scaling = Scaling::multiply}, ~0ULL,
                 {.scale = bits_of(3)}) == bits_of(0x3p64F));
}

TEST_CASE("a scaled NaN is lost only where the target has none", "[oracle]") {
  const auto is_lost = [](const Step& step) {
    const Conversion conversion{formats::f32, 1, {step}};
    const Adjustment adjustment{.scaling = Scaling::multiply};
    return finish(before_last_step(conversion, adjustment, bits_of(NAN), {}), step, 0).lost_nan;
  };
  CHECK(is_lost({formats::e2m1}));
  CHECK_FALSE(is_lost({formats::e4m3}));
  CHECK_FALSE(is_lost({.to = formats::e2m1, .saturation = Saturation::unit}));
}

TEST_CASE("a source loses its offset, and a result gains it after rounding", "[oracle]") {
  const Adjustment both{.bias = 8, .has_zero_point = true};
  CHECK(adjusted(formats::u4, {formats::f32}, both, 3, {.zero_point = 2}) == bits_of(-7));
  CHECK(adjusted(formats::i8, {formats::f32}, both, 0xff, {.zero_point = -9}) == bits_of(0));
  const Step clamps{.to = formats::u8, .saturation = Saturation::finite};
  CHECK(adjusted(formats::f32, clamps, {.bias = 1}, bits_of(2.5F)) == 3);
  CHECK(adjusted(formats::f32, clamps, {.bias = 128}, bits_of(-127.6F)) == 0);
  CHECK(adjusted(formats::f32, clamps, {.bias = 128}, bits_of(1e30F)) == 255);
  CHECK(adjusted(formats::f32, {formats::u8}, {.bias = 128}, bits_of(130)) == 2);
  CHECK(adjusted(formats::f32, {formats::u8}, {.bias = 128}, bits_of(INFINITY)) == 255);
  CHECK(adjusted(formats::f32, {.to = formats::u8, .relu = true}, {.bias = 5},
                 bits_of(-INFINITY)) == 5);
}

}  // namespace convcheck
