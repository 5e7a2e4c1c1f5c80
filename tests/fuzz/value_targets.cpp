#include <bit>
#include <cstdlib>

#include "convert/npy.hpp"
#include "targets.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck::fuzz {
namespace {

void compare_with_c_library(const Format& format, const std::string& text, u64 code) {
  if (is_pattern(text) || is_nan(format, code)) return;
  if (format == formats::f32) {
    require(code == std::bit_cast<u32>(std::strtof(text.c_str(), nullptr)), "f32 is as strtof");
  } else if (format == formats::f64) {
    require(code == std::bit_cast<u64>(std::strtod(text.c_str(), nullptr)), "f64 is as strtod");
  }
}

}  // namespace

// A format's name, a space and a value.
void value(std::string_view input) {
  const size_t space = input.find(' ');
  const std::optional<Format> format = find_format(input.substr(0, space));
  if (!format) return;
  require(find_format(format_name(*format)) == format, "a format's name means it");

  const std::string_view text = input.substr(space + 1);
  const auto code = accepted([&] { return parse_value(*format, text); });
  if (!code) return;
  require(*code <= code_mask(*format), "a code fits its format");
  require(parse_value(*format, pattern_text(*format, *code)) == *code, "a pattern reads back");
  const u64 again = parse_value(*format, decimal_text(*format, *code));
  require(is_nan(*format, *code) ? is_nan(*format, again) : again == *code, "a decimal reads back");
  compare_with_c_library(*format, std::string(text), *code);
}

void npy_header(std::string_view input) {
  std::string_view data = input;
  const auto header = accepted([&] { return take_npy_header(data); });
  if (!header) return;
  require(data.end() == input.end() && data.size() < input.size(), "the data follows the header");

  const std::string written = npy_header_bytes(*header);
  std::string_view rest = written;
  const NpyHeader again = take_npy_header(rest);
  require(rest.empty() && again.dtype == header->dtype && again.shape == header->shape &&
              again.fortran_order == header->fortran_order,
          "a written header reads back");
}

}  // namespace convcheck::fuzz
