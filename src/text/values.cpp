#include "text/values.hpp"

#include <fmt/format.h>

#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "support/error.hpp"
#include "support/json_document.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "Text is read to 64 bits");

[[noreturn]] void refuse_value(std::string_view text, const std::string& cause) {
  throw InputError(fmt::format("{} {}", in_quotes(text), cause));
}

[[noreturn]] void refuse_syntax(std::string_view text) {
  refuse_value(text,
               "is not a value; write a number (1.5, 0x1.8p0), a bit pattern (0x3c00), inf or nan");
}

template <class Number, auto... base>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base...);
  if (stop != end || error != std::errc{}) return std::nullopt;
  return number;
}

bool has_hex_prefix(std::string_view text) {
  return text.size() > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

u64 pattern_code(const Format& format, std::string_view text, std::optional<u64> pattern) {
  if (!pattern || *pattern > low_bits(pattern_width(format))) {
    refuse_value(text, fmt::format("is too wide for {}, which has {} bits", format_name(format),
                                   pattern_width(format)));
  }
  if ((*pattern & low_bits(format.padding_bits)) != 0) {
    refuse_value(text, fmt::format("is not a pattern of {}, whose low {} bits are zero",
                                   format_name(format), format.padding_bits));
  }
  return *pattern >> format.padding_bits;
}

// The first 64 bits of a number, and whether any bit after them is set.
struct LeadingBits {
  Exact<u64> value;
  bool inexact = false;
};

// The C library reads text of any length exactly, and rounds it in the current mode.
LeadingBits leading_bits(std::string_view text, std::string_view digits) {
  const std::string terminated(digits);
  char* end = nullptr;
  const int mode = std::fegetround();
  std::fesetround(FE_UPWARD);
  const long double above = std::strtold(terminated.c_str(), &end);
  std::fesetround(FE_DOWNWARD);
  const long double below = std::strtold(terminated.c_str(), &end);
  std::fesetround(mode);
  if (end != terminated.c_str() + terminated.size()) refuse_syntax(text);
  // A number too small for a long double has no bits below; any that are as small round alike.
  const long double leading = below == 0 ? above : below;
  int exponent = 0;
  const long double scaled = std::ldexp(std::frexp(leading, &exponent), 64);
  const auto significand = static_cast<u64>(scaled);
  return {with_magnitude(Exact<u64>{}, significand, exponent - 64),
          below != above || scaled != static_cast<long double>(significand)};
}

u64 integer_code(const Format& format, std::string_view text, std::string_view digits,
                 bool negative) {
  std::optional<u64> magnitude = whole_text_as<u64>(digits);
  if (!magnitude) {
    const auto [value, inexact] = leading_bits(text, digits);
    const int fraction_bits = -value.exponent;
    if (fraction_bits >= 0 && !inexact && (value.significand & low_bits(fraction_bits)) == 0) {
      magnitude = shift_right(value.significand, fraction_bits);
    }
  }
  if (!magnitude || *magnitude > (negative ? sign_bit(format) : largest_finite_code(format))) {
    refuse_value(text, fmt::format("is not a value of {}, which holds whole numbers from {} to {}",
                                   format_name(format), decimal_text(format, sign_bit(format)),
                                   largest_finite_code(format)));
  }
  return (negative ? 0 - *magnitude : *magnitude) & low_bits(width(format));
}

inline u64 nearest_magnitude(const Format& format, u64 double_code) {
  return rounded_magnitude(formats::f64, double_code, decode(formats::f64, double_code), format,
                           Rounding::nearest_even, 0);
}

// The number lies between the two neighbours of its nearest double. If they round alike, so does
// it.
std::optional<u64> magnitude_from_double(const Format& format, std::string_view digits) {
  const auto nearest = whole_text_as<double>(digits);
  if (!nearest) return std::nullopt;
  const auto code = std::bit_cast<u64>(*nearest);
  if (code == 0 || format == formats::f64) return code;
  const u64 lower = nearest_magnitude(format, code - 1);
  if (lower != nearest_magnitude(format, code + 1)) return std::nullopt;
  return lower;
}

u64 number_magnitude(const Format& format, std::string_view text, std::string_view digits) {
  std::optional<u64> magnitude = magnitude_from_double(format, digits);
  if (!magnitude) {
    auto [value, inexact] = leading_bits(text, digits);
    value.significand |= inexact ? 1 : 0;
    magnitude = rounded_magnitude(value, format, Rounding::nearest_even, 0);
  }
  if (*magnitude > largest_finite_code(format)) {
    refuse_value(text, fmt::format("overflows {}, whose largest value is {}", format_name(format),
                                   decimal_text(format, largest_finite_code(format))));
  }
  return *magnitude;
}

u64 named_value_code(const Format& format, std::string_view text, std::string_view word,
                     bool negative) {
  const std::string lower = in_lower_case(word);
  const bool nan = lower == "nan";
  if (!nan && lower != "inf" && lower != "infinity") refuse_syntax(text);
  if (nan ? !has_nan(format) : !has_infinity(format) || (negative && !format.is_signed)) {
    refuse_value(text, fmt::format("is not a value of {}", format_name(format)));
  }
  const u64 sign = negative ? sign_bit(format) : 0;
  if (!nan) return sign | infinity_code(format);
  if (format.specials != Specials::ieee) return sign | nan_code(format);
  const u64 quiet_bit = 1ULL << (format.fraction_bits - 1);
  return sign | infinity_code(format) | quiet_bit;
}

}  // namespace

bool is_pattern(std::string_view text) {
  return has_hex_prefix(text) && text.find_first_not_of("0123456789abcdefABCDEF", 2) == text.npos;
}

u64 parse_value(const Format& format, std::string_view text) {
  if (has_hex_prefix(text)) {
    const auto pattern = whole_text_as<u64, 16>(text.substr(2));
    if (pattern || is_pattern(text)) return pattern_code(format, text, pattern);
  }
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (digits.empty()) refuse_syntax(text);
  if (is_pattern(digits)) {
    refuse_value(text, "is a bit pattern, which takes no sign; a hex float ends like p0");
  }
  const bool is_number = digits[0] == '.' || (digits[0] >= '0' && digits[0] <= '9');
  if (!is_number) return named_value_code(format, text, digits, negative);
  if (is_integer(format)) return integer_code(format, text, digits, negative);

  const u64 magnitude = number_magnitude(format, text, digits);
  const bool zero = magnitude == 0 && format.has_zero;
  if (negative && !zero && !format.is_signed) {
    refuse_value(text, fmt::format("is not a value of {}, which has no sign", format_name(format)));
  }
  const bool keeps_sign = negative && !(zero && nan_replaces_negative_zero(format));
  return magnitude | (keeps_sign ? sign_bit(format) : 0);
}

char* write_pattern(char* out, const Format& format, u64 code) {
  const u64 pattern = code << format.padding_bits;
  *out++ = '0';
  *out++ = 'x';
  for (int shift = (pattern_width(format) - 1) / 4 * 4; shift >= 0; shift -= 4) {
    *out++ = "0123456789abcdef"[(pattern >> shift) & 15];
  }
  return out;
}

std::string pattern_text(const Format& format, u64 code) {
  char text[longest_pattern];
  return {text, write_pattern(text, format, code)};
}

std::string decimal_text(const Format& format, u64 code) {
  const Exact<u64> value = decode(format, code);
  if (value.nan) return "nan";
  const std::string_view sign = value.negative ? "-" : "";
  if (value.infinite) return fmt::format("{}inf", sign);
  if (is_integer(format)) return fmt::format("{}{}", sign, value.significand);
  // check_format admits only formats whose values are all doubles.
  return fmt::format("{}{}", sign,
                     std::ldexp(static_cast<double>(value.significand), value.exponent));
}

std::string both_ways(const Format& format, u64 code) {
  return fmt::format("{} ({})", pattern_text(format, code), decimal_text(format, code));
}

}  // namespace convcheck
