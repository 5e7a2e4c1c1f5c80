#include "text/values.hpp"

#include <fmt/format.h>

#include <bit>
#include <cfenv>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>

#include "harness/expectation.hpp"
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

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

bool starts_a_number(std::string_view digits) { return digits.find_first_of(".0123456789") == 0; }

bool names_infinity(std::string_view word) {
  const std::string lower = in_lower_case(word);
  return lower == "inf" || lower == "infinity";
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
long double read_rounded(std::string_view text, std::string_view number, int rounding) {
  const std::string terminated(number);
  char* end = nullptr;
  const int usual = std::fegetround();
  std::fesetround(rounding);
  const long double value = std::strtold(terminated.c_str(), &end);
  std::fesetround(usual);
  if (end != terminated.c_str() + terminated.size()) refuse_syntax(text);
  return value;
}

LeadingBits leading_bits(std::string_view text, std::string_view digits) {
  const long double above = read_rounded(text, digits, FE_UPWARD);
  const long double below = read_rounded(text, digits, FE_DOWNWARD);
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
  const bool nan = in_lower_case(word) == "nan";
  if (!nan && !names_infinity(word)) refuse_syntax(text);
  if (nan ? !has_nan(format) : !has_infinity(format) || (negative && !format.is_signed)) {
    refuse_value(text, fmt::format("is not a value of {}", format_name(format)));
  }
  const u64 sign = negative ? sign_bit(format) : 0;
  if (!nan) return sign | infinity_code(format);
  if (format.specials != Specials::ieee) return sign | nan_code(format);
  const u64 quiet_bit = 1ULL << (format.fraction_bits - 1);
  return sign | infinity_code(format) | quiet_bit;
}

// A long double holds every value of every format exactly.
long double exact_value(const Format& format, u64 code) {
  const Exact<u64> value = decode(format, code);
  const long double magnitude =
      value.infinite ? HUGE_VALL
                     : std::ldexp(static_cast<long double>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

// The inverse of `rank`. Of the two zeros it gives the positive one.
u64 code_of_rank(const Format& format, u64 key) {
  const u64 sign = sign_bit(format);
  return is_integer(format) || key >= sign ? key ^ sign : (sign - key) | sign;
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
  const std::string_view digits = without_sign(text);
  if (digits.empty()) refuse_syntax(text);
  if (is_pattern(digits)) {
    refuse_value(text, "is a bit pattern, which takes no sign; a hex float ends like p0");
  }
  if (!starts_a_number(digits)) return named_value_code(format, text, digits, negative);
  if (is_integer(format)) return integer_code(format, text, digits, negative);

  const u64 magnitude = number_magnitude(format, text, digits);
  const bool zero = magnitude == 0 && format.has_zero;
  if (negative && !zero && !format.is_signed) {
    refuse_value(text, fmt::format("is not a value of {}, which has no sign", format_name(format)));
  }
  const bool keeps_sign = negative && !(zero && nan_replaces_negative_zero(format));
  return magnitude | (keeps_sign ? sign_bit(format) : 0);
}

u64 greatest_code(const Format& format) {
  return has_infinity(format) ? infinity_code(format) : largest_finite_code(format);
}

u64 least_code(const Format& format) {
  return sign_bit(format) | (is_integer(format) || !format.is_signed ? 0 : greatest_code(format));
}

std::optional<u64> parse_bound(const Format& format, std::string_view text, Bound bound) {
  const std::string_view digits = without_sign(text);
  if (is_pattern(digits) || !(starts_a_number(digits) || names_infinity(digits))) {
    return parse_value(format, text);
  }
  const bool is_lower = bound == Bound::lower;
  const long double limit = read_rounded(text, text, is_lower ? FE_UPWARD : FE_DOWNWARD);
  const auto is_inside = [&](u64 key) {
    const long double value = exact_value(format, code_of_rank(format, key));
    return is_lower ? value >= limit : value <= limit;
  };
  u64 outside = rank(format, least_code(format));
  u64 inside = rank(format, greatest_code(format));
  if (!is_lower) std::swap(outside, inside);
  if (!is_inside(inside)) return std::nullopt;
  if (is_inside(outside)) inside = outside;
  for (u64 middle = 0; (middle = std::midpoint(inside, outside)) != inside;) {
    (is_inside(middle) ? inside : outside) = middle;
  }
  const u64 code = code_of_rank(format, inside);
  // A zero keeps the sign that it was written with, since a case's digest covers the code.
  return code == 0 && format.has_zero && text.starts_with('-') ? parse_value(format, "-0") : code;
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
