// A bit pattern, split for display.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct BitRun {
  std::string digits;
  bool wrong = false;
};

struct BitField {
  std::string_view name;  // "sign", "exponent", "fraction", "integer" or "padding".
  std::vector<BitRun> runs;
};

// From the top bit down. Bits that differ from `reference` are wrong.
// Empty if the format is unknown or the patterns are not of its width.
std::vector<BitField> bit_fields(const std::string& format_name, const std::string& pattern,
                                 const std::string& reference);

}  // namespace convcheck
