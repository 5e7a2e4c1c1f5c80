// How much a block rule allows, with results worked out from docs/blocks.md.
#include "convcheck/block.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "catch.hpp"

namespace convcheck::block_test {
namespace {

using Codes = std::pair<u32, u32>;

constexpr u32 scale_one = 127;

u32 bits_of(float value) { return std::bit_cast<u32>(value); }

Codes scales(const BlockRule& rule, u32 amax) {
  const Allowed allowed = block_scale(rule, amax, f32_one);
  return {allowed.low, allowed.high};
}

Codes elements(const BlockRule& rule, float value) {
  const Allowed allowed = quantised(rule, block_factor(rule, scale_one, f32_one), bits_of(value));
  return {allowed.low, allowed.high};
}

}  // namespace

TEST_CASE("the ceiling scale steps just above the largest element") {
  const BlockRule rule{formats::mxfp4, formats::f32, true, ScaleRule::ceil};
  CHECK(scales(rule, bits_of(6)) == Codes{127, 127});
  CHECK(scales(rule, bits_of(6) + 1) == Codes{128, 128});
}

TEST_CASE("an approximate quotient may be off by the stated ulps and no more") {
  const Step up{formats::e8m0, Rounding::toward_positive, Saturation::finite};
  CHECK(round_within(f32_one + 3, 3, up).low == 127);
  CHECK(round_within(f32_one + 4, 3, up).low == 128);
  CHECK(round_within(f32_one - 3, 3, up).high == 127);
  CHECK(round_within(f32_one - 2, 3, up).high == 128);
}

TEST_CASE("an infinity needs a NaN scale or one that puts the largest element past f32") {
  // 6 * 2^126 and 448 * 2^120 are the first beyond 2^128.
  CHECK(scales({formats::mxfp4, formats::f32}, f32_infinity) == Codes{127 + 126, 255});
  CHECK(scales({formats::mxfp8_e4m3, formats::f32}, f32_infinity) == Codes{127 + 120, 255});
}

TEST_CASE("any scale for a block of zeros is any number") {
  BlockRule rule{formats::mxfp4, formats::f32};
  CHECK(scales(rule, 0) == Codes{0, 0});
  rule.any_zero_scale = true;
  CHECK(scales(rule, 0) == Codes{0, 254});
}

TEST_CASE("no scale under the stated least is allowed") {
  const BlockRule rule{.format = formats::mxfp4, .plain = formats::f32, .min_scale = 120};
  CHECK(scales(rule, bits_of(0x6p-20F)) == Codes{120, 120});
  CHECK(scales(rule, bits_of(6)) == Codes{127, 127});
}

TEST_CASE("a NaN that is kept in its element must be a NaN there") {
  const BlockRule rule{
      .format = formats::mxfp8_e4m3, .plain = formats::f32, .nan = BlockNan::element};
  CHECK(elements(rule, NAN) == Codes{0x7f, 0x7f});
}

TEST_CASE("only the most negative integer element has a second right answer") {
  CHECK(elements({formats::mxint8, formats::f32}, -2) == Codes{0x80, 0x81});
  CHECK(elements({formats::mxint8, formats::f32}, -1) == Codes{0xc0, 0xc0});
  CHECK(elements({formats::mxfp8_e4m3, formats::f32}, -0.0F) == Codes{0x80, 0x80});
}

}  // namespace convcheck::block_test
