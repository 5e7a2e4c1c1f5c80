#include "text/names.hpp"

#include "catch.hpp"
#include "support/error.hpp"

using namespace convcheck;

TEST_CASE("other projects' spellings name the same formats") {
  CHECK(find_format("S32") == formats::i32);
  CHECK(find_format("half") == formats::f16);
  CHECK(find_format("torch.float8_e4m3fn") == formats::e4m3);
  CHECK(find_format("float8_e8m0fnu") == formats::e8m0);
  CHECK(find_format("int4b") == formats::i4);
  CHECK(find_format("cutlass::uint4b_t") == formats::u4);
  CHECK(find_format("__nv_bfloat16") == formats::bf16);
  CHECK(find_rounding("RZI") == Rounding::toward_zero);
  CHECK(find_saturation("SatFinite") == Saturation::finite);
}

TEST_CASE("float8_e4m3 has infinities, so it is not e4m3") {
  CHECK(find_format("float8_e4m3") ==
        Format{.exponent_bits = 4, .fraction_bits = 3, .bias = 7, .specials = Specials::ieee});
}

TEST_CASE("unknown and ambiguous names are not found") {
  for (const char* name : {"", "fp8", "f17", "fp32 float32", "e4m3_bias7", "e99m3_bias7_ieee"}) {
    CAPTURE(name);
    CHECK_FALSE(find_format(name));
  }
  CHECK_FALSE(find_rounding("nearest"));
  CHECK_FALSE(find_saturation(""));
}

TEST_CASE("a described format has a name that reads back") {
  const Format format{.exponent_bits = 5,
                      .fraction_bits = 3,
                      .bias = -2,
                      .specials = Specials::nan_at_all_ones,
                      .is_signed = false,
                      .has_zero = false};
  CHECK(format_name(format) == "ue5m3_bias-2_nan_at_all_ones_nozero");
  CHECK(find_format(format_name(format)) == format);
  CHECK(find_format("e5m10_bias15_ieee") == formats::f16);
}

TEST_CASE("formats that the oracle cannot handle exactly are refused") {
  const Format refused[] = {
      {.exponent_bits = 0, .fraction_bits = 3},
      {.exponent_bits = 12, .fraction_bits = 3, .bias = 2047},
      {.exponent_bits = 8, .fraction_bits = 53, .bias = 127},
      {.exponent_bits = 8, .fraction_bits = 24, .bias = 127, .is_signed = false},
      {.exponent_bits = 8, .fraction_bits = 0, .bias = 127, .specials = Specials::ieee},
      {.exponent_bits = 1, .fraction_bits = 3, .bias = 0, .specials = Specials::ieee},
      {.exponent_bits = 4, .specials = Specials::nan_at_negative_zero, .is_signed = false},
      {.exponent_bits = 4, .specials = Specials::p3109, .has_zero = false},
      {.exponent_bits = 1, .specials = Specials::p3109, .is_signed = false},
      {.exponent_bits = 11, .fraction_bits = 52, .bias = 1024, .specials = Specials::ieee},
      {.exponent_bits = 11, .fraction_bits = 52, .bias = 1022, .specials = Specials::ieee},
      {.exponent_bits = 4, .fraction_bits = 3, .bias = -2147483647},
  };
  for (const Format& format : refused) CHECK_THROWS_AS(check_format(format), InputError);
  for (const auto name : format_names()) {
    CHECK_NOTHROW(check_format(find_format(name).value_or(Format{})));
  }
}

TEST_CASE("saturation defaults to finite only where overflow has no other answer") {
  CHECK(default_saturation(formats::f32, formats::i8) == Saturation::finite);
  CHECK(default_saturation(formats::i32, formats::e2m1) == Saturation::finite);
  CHECK(default_saturation(formats::i32, formats::i8) == Saturation::none);
  CHECK(default_saturation(formats::f32, formats::e4m3) == Saturation::none);
}

TEST_CASE("modes that mean nothing for their formats are refused") {
  using formats::e8m0, formats::f32, formats::i8;
  CHECK_THROWS_AS(check_step(f32, {.to = i8, .saturation = Saturation::unit}), InputError);
  CHECK_THROWS_AS(check_step(f32, {.to = e8m0, .saturation = Saturation::unit}), InputError);
  CHECK_THROWS_AS(check_step(f32, {.to = e8m0, .relu = true}), InputError);
  CHECK_THROWS_AS(check_step(i8, {.to = i8, .rounding = Rounding::stochastic}), InputError);
  CHECK_NOTHROW(check_step(i8, {.to = f32, .saturation = Saturation::unit, .relu = true}));
}
