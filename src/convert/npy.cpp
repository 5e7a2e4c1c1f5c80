#include "convert/npy.hpp"

#include <fmt/format.h>

#include <charconv>

#include "support/error.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

[[noreturn]] void refuse_header() {
  throw InputError("the .npy header is cut short, or is not that of a plain array");
}

// What lies between `open` and `close` in the value of `key`, in a Python dict literal.
std::string_view dict_value(std::string_view dict, std::string_view key, std::string_view open,
                            std::string_view close) {
  const std::size_t at = dict.find(fmt::format("'{}':", key));
  if (at == dict.npos) refuse_header();
  dict.remove_prefix(at + key.size() + 3);
  while (dict.starts_with(' ')) dict.remove_prefix(1);
  if (!dict.starts_with(open)) refuse_header();
  dict.remove_prefix(open.size());
  const std::size_t end = dict.find_first_of(close);
  if (end == dict.npos) refuse_header();
  return dict.substr(0, end);
}

std::vector<u64> read_shape(std::string_view text) {
  constexpr std::size_t most_dimensions = 64;  // NumPy's own limit.
  std::vector<u64> shape;
  for (std::size_t at = 0; (at = text.find_first_not_of(", ", at)) != text.npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc{} || shape.size() > most_dimensions) refuse_header();
    at = end - text.data();
  }
  return shape;
}

}  // namespace

bool names_npy(const std::string& path) { return in_lower_case(path).ends_with(".npy"); }

NpyHeader take_npy_header(std::string_view& content) {
  if (!content.starts_with(npy_magic)) {
    throw InputError("this is not a .npy file; a raw array needs another extension");
  }
  constexpr std::size_t length_at = 8;
  if (content.size() < length_at + 4) refuse_header();
  const std::size_t dict_at = length_at + (content[npy_magic.size()] == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = dict_at; at-- > length_at;) {
    length = length << 8 | static_cast<unsigned char>(content[at]);
  }
  if (length > content.size() - dict_at) refuse_header();
  const std::string_view dict = content.substr(dict_at, length);
  content.remove_prefix(dict_at + length);
  const std::string_view fortran_order = dict_value(dict, "fortran_order", "", ",} \n");
  if (fortran_order != "True" && fortran_order != "False") refuse_header();
  return {std::string(dict_value(dict, "descr", "'", "'")), fortran_order == "True",
          read_shape(dict_value(dict, "shape", "(", ")"))};
}

std::string npy_header_bytes(const NpyHeader& header) {
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': (", header.dtype,
                                 header.fortran_order ? "True" : "False");
  for (const u64 extent : header.shape) dict += fmt::format("{},", extent);
  dict += ")}";
  constexpr std::size_t dict_at = 10;
  constexpr std::size_t alignment = 64;
  dict.append(alignment - 1 - (dict_at + dict.size()) % alignment, ' ');
  dict += '\n';
  return std::string(npy_magic) +
         std::string{1, 0, static_cast<char>(dict.size() & 0xff),
                     static_cast<char>(dict.size() >> 8)} +
         dict;
}

}  // namespace convcheck
