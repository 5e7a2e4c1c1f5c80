#include "support/utf8.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace convcheck {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

std::string as_utf8(std::string_view text) {
  using nlohmann::json;
  if (is_ascii(text)) return std::string(text);
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

bool is_utf8(std::string_view text) { return is_ascii(text) || as_utf8(text) == text; }

}  // namespace convcheck
