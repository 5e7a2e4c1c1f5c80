// Values as text. Bit patterns in text include a format's padding; codes do not.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "convcheck/format.hpp"

namespace convcheck {

constexpr int pattern_width(const Format& format) { return width(format) + format.padding_bits; }

// Whether `text` is "0x" and hex digits.
bool is_pattern(std::string_view text);

// The code of a bit pattern, a decimal or hex-float number, "inf", "-inf" or "nan". A number is
// rounded once, to nearest. Throws InputError with the cause alone; the caller adds the place.
u64 parse_value(const Format& format, std::string_view text);

// The ends of a format's range, which are its infinities if it has them.
u64 least_code(const Format& format);
u64 greatest_code(const Format& format);

enum class Bound { lower, upper };

// The value nearest to the text on the inner side of it, if the format has one. The text may lie
// beyond the format's range, and need not be whole for an integer format. Throws as parse_value.
std::optional<u64> parse_bound(const Format& format, std::string_view text, Bound bound);

// "0x3c00", with as many digits as the format has.
std::string pattern_text(const Format& format, u64 code);

// The same into a buffer with room for `longest_pattern` characters. Returns the end.
inline constexpr int longest_pattern = 18;
char* write_pattern(char* out, const Format& format, u64 code);

// "0.03125", "-7", "inf" or "nan": text that parse_value reads back as the same value.
std::string decimal_text(const Format& format, u64 code);

// "0x3c00 (1)"
std::string both_ways(const Format& format, u64 code);

}  // namespace convcheck
