#pragma once

#include <string>
#include <string_view>

namespace convcheck {

// Bytes that are not UTF-8 become U+FFFD.
std::string as_utf8(std::string_view text);

// The same, in quotes and escaped.
std::string json_string(std::string_view text);
void write_json_string(std::string_view text, std::string& out);

bool is_utf8(std::string_view text);

// The length of the byte order mark that the text starts with; zero if it has none.
constexpr size_t byte_order_mark_size(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.starts_with(mark) ? mark.size() : 0;
}

}  // namespace convcheck
