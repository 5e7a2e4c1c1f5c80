#include "support/json_text.hpp"

#include <utility>

#include "support/utf8.hpp"

namespace convcheck {
namespace {

void write_spaced(const Json& value, std::string& out) {
  if (value.is_binary()) {
    out.append(value.get_binary().begin(), value.get_binary().end());
  } else if (value.is_string()) {
    write_json_string(value.get_ref<const std::string&>(), out);
  } else if (value.is_structured()) {
    out += value.is_object() ? '{' : '[';
    for (auto item = value.begin(); item != value.end(); ++item) {
      if (item != value.begin()) out += ", ";
      if (value.is_object()) (out += json_string(item.key())) += ": ";
      write_spaced(*item, out);
    }
    out += value.is_object() ? '}' : ']';
  } else {
    out += value.dump();
  }
}

}  // namespace

std::string spaced_json(const Json& value) {
  std::string text;
  write_spaced(value, text);
  return text;
}

Json number_as_written(const std::string& text) { return Json::binary({text.begin(), text.end()}); }

}  // namespace convcheck
