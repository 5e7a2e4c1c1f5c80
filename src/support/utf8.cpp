#include "support/utf8.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace convcheck {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

void write_json_string(std::string_view text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out += '"';
    out += text;
    out += '"';
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

std::string json_string(std::string_view text) {
  std::string out;
  write_json_string(text, out);
  return out;
}

std::string as_utf8(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  return nlohmann::json::parse(json_string(text));
}

bool is_utf8(std::string_view text) { return is_ascii(text) || as_utf8(text) == text; }

}  // namespace convcheck
