#include "report/bit_fields.hpp"

#include <array>
#include <cstdlib>

#include "text/names.hpp"

namespace convcheck {

std::vector<BitField> bit_fields(const std::string& format_name, const std::string& pattern,
                                 const std::string& reference) {
  const std::optional<Format> format = find_format(format_name);
  if (!format) return {};
  const u64 bits = std::strtoull(pattern.c_str(), nullptr, 16);
  const u64 wrong = bits ^ std::strtoull(reference.c_str(), nullptr, 16);
  int position = width(*format) + format->padding_bits;
  if (((bits | wrong) & ~low_bits(position)) != 0) return {};

  const int sign_bits = format->is_signed ? 1 : 0;
  const std::array<std::pair<std::string_view, int>, 5> layout{{
      {"sign", sign_bits},
      {"integer", is_integer(*format) ? format->integer_bits - sign_bits : 0},
      {"exponent", format->exponent_bits},
      {"fraction", format->fraction_bits},
      {"padding", format->padding_bits},
  }};
  std::vector<BitField> fields;
  for (const auto& [name, size] : layout) {
    if (size == 0) continue;
    BitField field{name};
    for (int i = 0; i < size; ++i) {
      --position;
      const bool is_wrong = ((wrong >> position) & 1) != 0;
      if (i == 0 || field.runs.back().wrong != is_wrong) field.runs.push_back({"", is_wrong});
      field.runs.back().digits += ((bits >> position) & 1) != 0 ? '1' : '0';
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace convcheck
