#include "text/values.hpp"

#include "catch.hpp"
#include "support/error.hpp"
#include "text/names.hpp"

using namespace convcheck;

namespace {

Format named(std::string_view name) { return find_format(name).value_or(Format{}); }

std::string refusal(const char* format, const std::string& text) {
  try {
    parse_value(named(format), text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("each kind of value text gives its code") {
  const struct {
    const char* format;
    const char* text;
    u64 code;
  } rows[] = {
      {"f16", "0x3c00", 0x3c00},
      {"f16", "0X3C00", 0x3c00},
      {"f16", "0x00000000000000000001", 1},
      {"f16", "1", 0x3c00},
      {"f16", "+1.5E0", 0x3e00},
      {"f16", ".5", 0x3800},
      {"f16", "-0", 0x8000},
      {"f16", "-1e-99999", 0x8000},
      {"f16", "0x1.8p1", 0x4200},
      {"f16", "-0x1P-24", 0x8001},
      {"f16", "0x1.8", 0x3e00},
      {"f16", "65519.999999999999999999999", 0x7bff},
      {"f16", "-Inf", 0xfc00},
      {"f16", "Infinity", 0x7c00},
      {"f32", "NaN", 0x7fc00000},
      {"f32", "-nan", 0xffc00000},
      {"f32", "0.1", 0x3dcccccd},
      {"f64", "0.1", 0x3fb999999999999a},
      {"f64", "4.9e-324", 1},
      {"f64", "0x1p-1075", 0},
      {"f64", "4e-9324", 0},
      {"f32", "-0x1p-20000", 0x80000000},
      {"e8m0", "1e-5000", 0},
      {"f64", "0x1.00000000000000000001p-1075", 1},
      {"f64", "1.7976931348623157e308", 0x7fefffffffffffff},
      {"tf32", "0x3f800000", 0x1fc00},
      {"e4m3", "464", 0x7e},
      {"e4m3", "nan", 0x7f},
      {"e4m3fnuz", "-0", 0},
      {"e4m3fnuz", "nan", 0x80},
      {"e2m1", "6.9", 7},
      {"e8m0", "1", 127},
      {"e8m0", "0x1p-127", 0},
      {"i4", "-8", 8},
      {"i8", "0xff", 0xff},
      {"i8", "-0", 0},
      {"i8", "0.0", 0},
      {"i16", "1e3", 1000},
      {"i16", "-7.000", 0xfff9},
      {"i64", "-9223372036854775808", 1ULL << 63},
      {"u64", "18446744073709551615", ~0ULL},
      {"u64", "1.8446744073709551615e19", ~0ULL},
  };
  for (const auto& row : rows) {
    CAPTURE(row.format, row.text);
    CHECK(parse_value(named(row.format), row.text) == row.code);
  }
}

TEST_CASE("a number is rounded once, however far out the deciding digit is") {
  const std::string tie = "1.00048828125";  // 1 + 2^-11
  CHECK(parse_value(formats::f16, tie) == 0x3c00);
  CHECK(parse_value(formats::f16, tie + std::string(5000, '0')) == 0x3c00);
  CHECK(parse_value(formats::f16, tie + std::string(5000, '0') + "1") == 0x3c01);
  CHECK(parse_value(formats::f16, "1.00146484375") == 0x3c02);
  CHECK(parse_value(formats::f16, "1.00146484374" + std::string(5000, '9')) == 0x3c01);
  CHECK(parse_value(formats::f32, "16777217.00000000000000000000001") == 0x4b800001);
}

TEST_CASE("text that is no value of its format is refused with the cause") {
  const struct {
    const char* format;
    const char* text;
    const char* cause;
  } rows[] = {
      {"f16", "", "is not a value;"},
      {"f16", "-", "is not a value;"},
      {"f16", ".", "is not a value;"},
      {"f16", "0x", "is not a value;"},
      {"f16", "1,5", "is not a value;"},
      {"f16", "1e", "is not a value;"},
      {"f16", "--1", "is not a value;"},
      {"f16", "0x3g", "is not a value;"},
      {"f16", "nan(1)", "is not a value;"},
      {"f16", "0x10000", "too wide for f16"},
      {"f64", "0x10000000000000000", "too wide for f64"},
      {"e2m3", "0x40", "has 6 bits"},
      {"f16", "-0x3c00", "takes no sign"},
      {"tf32", "0x3f800001", "low 13 bits"},
      {"f16", "65520", "largest value is 65504"},
      {"f64", "1.8e308", "overflows f64"},
      {"f64", "1e99999", "overflows f64"},
      {"e4m3", "464.0000000000000000000001", "overflows e4m3"},
      {"e2m1", "7", "overflows e2m1"},
      {"e4m3", "inf", "not a value of e4m3"},
      {"e2m1", "nan", "not a value of e2m1"},
      {"e8m0", "-2", "no sign"},
      {"i8", "128", "from -128 to 127"},
      {"i8", "-129", "from -128 to 127"},
      {"u8", "-1", "from 0 to 255"},
      {"i8", "1.5", "whole numbers"},
      {"i8", "1.00000000000000000000000001", "whole numbers"},
      {"i8", "1e-99999", "whole numbers"},
      {"u64", "18446744073709551616", "whole numbers"},
      {"i32", "nan", "not a value of i32"},
  };
  for (const auto& row : rows) {
    const std::string message = refusal(row.format, row.text);
    CAPTURE(row.format, row.text, message);
    CHECK(message.find(row.cause) != std::string::npos);
  }
}

TEST_CASE("patterns have their format's width, and decimals are plain") {
  CHECK(pattern_text(formats::f16, 1) == "0x0001");
  CHECK(pattern_text(formats::e2m1, 7) == "0x7");
  CHECK(pattern_text(formats::e2m3, 7) == "0x07");
  CHECK(pattern_text(formats::tf32, 0x1fc00) == "0x3f800000");
  CHECK(pattern_text(formats::u64, ~0ULL) == "0xffffffffffffffff");
  CHECK(decimal_text(formats::f16, 0x2800) == "0.03125");
  CHECK(decimal_text(formats::f16, 0x8000) == "-0");
  CHECK(decimal_text(formats::f16, 0xfc00) == "-inf");
  CHECK(decimal_text(formats::e4m3fnuz, 0x80) == "nan");
  CHECK(decimal_text(formats::i8, 0xf9) == "-7");
}

TEST_CASE("both texts of a code read back as that code") {
  for (const std::string_view name : format_names()) {
    const Format format = named(name);
    for (u64 i = 0; i < 4096; ++i) {
      const u64 code = (i * 0x9e3779b97f4a7c15) & low_bits(width(format));
      const bool reads_back =
          parse_value(format, pattern_text(format, code)) == code &&
          (is_nan(format, code) || parse_value(format, decimal_text(format, code)) == code);
      if (!reads_back) FAIL(name << " " << pattern_text(format, code));
    }
  }
  SUCCEED();
}
