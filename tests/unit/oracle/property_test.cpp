// Laws of rounding, on seeded inputs. Values are compared as long doubles, which hold them all.
#include <algorithm>
#include <cmath>

#include "catch.hpp"
#include "samples.hpp"

namespace convcheck::testing {
namespace {

long double finite_value(const Format& format, u64 code) {
  const Exact<u64> value = decode(format, code);
  const long double magnitude =
      std::ldexp(static_cast<long double>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

u64 clamped(const Format& from, const Format& to, Rounding rounding, u64 code, u32 random = 0) {
  return convert(from, {to, rounding, Saturation::finite}, code, random);
}

// Calls `check` for each pair of formats, with finite codes in order of value. An unsigned float
// target gets no negative ones, because it takes their magnitude.
template <class Check>
void for_each_pair(Check check) {
  Generator generator(6);
  for (const Format& from : named_formats()) {
    for (const Format& to : named_formats()) {
      std::vector<u64> codes = sampled_codes(from, to, 200, generator);
      std::erase_if(codes, [&](u64 code) {
        return !is_finite(from, code) ||
               (!is_integer(to) && !to.is_signed && finite_value(from, code) < 0);
      });
      std::sort(codes.begin(), codes.end(),
                [&](u64 a, u64 b) { return finite_value(from, a) < finite_value(from, b); });
      INFO(step_text(from, {to}));
      check(from, to, codes);
    }
  }
}

}  // namespace

TEST_CASE("a larger input never gives a smaller result") {
  for_each_pair([](const Format& from, const Format& to, const std::vector<u64>& codes) {
    for (const Rounding rounding : roundings) {
      std::vector<long double> results;
      results.reserve(codes.size());
      for (const u64 code : codes) {
        results.push_back(finite_value(to, clamped(from, to, rounding, code, 0x9e3779b9)));
      }
      REQUIRE(std::is_sorted(results.begin(), results.end()));
    }
  });
}

TEST_CASE("directed modes bracket the input, and every mode gives one of the two") {
  for_each_pair([](const Format& from, const Format& to, const std::vector<u64>& codes) {
    const long double largest = finite_value(to, largest_finite_code(to));
    const long double lowest =
        to.is_signed && !is_integer(to) ? -largest : finite_value(to, sign_bit(to));
    REQUIRE(std::ranges::all_of(codes, [&](u64 code) {
      const auto result = [&](Rounding mode) {
        return finite_value(to, clamped(from, to, mode, code, ~0U));
      };
      const long double exact = std::clamp(finite_value(from, code), lowest, largest);
      const long double below = result(Rounding::toward_negative);
      const long double above = result(Rounding::toward_positive);
      return below <= exact && exact <= above && (below == exact) == (above == exact) &&
             std::ranges::all_of(roundings, [&](Rounding mode) {
               return result(mode) == below || result(mode) == above;
             });
    }));
  });
}

TEST_CASE("a value of the target is left as it is by every mode") {
  for_each_pair([](const Format& from, const Format& to, const std::vector<u64>& codes) {
    REQUIRE(std::ranges::all_of(codes, [&](u64 code) {
      const long double value = finite_value(to, clamped(from, to, Rounding::toward_zero, code));
      const u64 back =
          clamped(to, from, Rounding::toward_zero, clamped(from, to, Rounding::toward_zero, code));
      return finite_value(from, back) != value ||
             std::ranges::all_of(roundings, [&](Rounding mode) {
               return finite_value(to, clamped(from, to, mode, back, ~0U)) == value;
             });
    }));
  });
}

}  // namespace convcheck::testing
