// Checked access to a document's values, and the wording of its errors.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>

#include "support/json_document.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replace = diagonal + (same_letter(letter, b[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

// The JSON pointer of the value that was read at `offset`.
std::string pointer_to(const JsonValue& root, size_t offset) {
  std::string pointer;
  for (const JsonValue* node = &root; node->offset != offset;) {
    const auto next = std::ranges::upper_bound(node->items, offset, {}, &JsonValue::key_offset);
    if (next == node->items.begin()) break;
    pointer += '/';
    if (node->kind == JsonValue::Kind::array) {
      pointer += std::to_string(next - node->items.begin() - 1);
    }
    node = &next[-1];
    const std::string key = in_quotes(node->key);
    for (const char letter : key.substr(1, key.size() - 2)) {
      pointer += letter == '/' ? "~1" : letter == '~' ? "~0" : std::string(1, letter);
    }
  }
  return pointer.empty() ? "the top level" : pointer;
}

InputError located_error(const JsonValue& value, size_t offset, std::string_view cause,
                         std::string_view help) {
  const std::string place = pointer_to(value.document->root(), value.offset);
  return value.document->error(offset, fmt::format("{} at {}", cause, place), help);
}

const JsonValue& require_kind(const JsonValue& value, JsonValue::Kind kind) {
  constexpr std::array names = {"null",     "true or false", "a number",
                                "a string", "an array",      "an object"};
  if (value.kind == kind) return value;
  const bool was_quoted = value.kind == JsonValue::Kind::string && kind < JsonValue::Kind::string;
  value.fail(fmt::format("expected {}, found {}", names.at(static_cast<size_t>(kind)),
                         names.at(static_cast<size_t>(value.kind))),
             was_quoted ? "write it without quotes" : "");
}

}  // namespace

std::string in_quotes(std::string_view text) {
  size_t end = 120;
  while (end < text.size() && (text[end] & 0xc0) == 0x80) ++end;  // Between UTF-8 characters.
  return end < text.size() ? json_string(std::string(text.substr(0, end)) + "...")
                           : json_string(text);
}

std::string suggest(std::string_view given, std::span<const std::string_view> choices) {
  given = given.substr(0, 200);
  const auto nearest = std::ranges::min_element(
      choices, {}, [&](std::string_view choice) { return edit_distance(given, choice); });
  if (nearest == choices.end()) return {};
  if (edit_distance(given, *nearest) <= std::min<size_t>(2, given.size() / 2)) {
    return fmt::format("did you mean {}?", in_quotes(*nearest));
  }
  std::string all = "use one of";
  for (const std::string_view& choice : choices) {
    all += (&choice == choices.data() ? " " : ", ") + in_quotes(choice);
  }
  return all;
}

void JsonValue::fail(std::string_view cause, std::string_view help) const {
  throw located_error(*this, offset, cause, help);
}

void JsonValue::fail_at_key(std::string_view cause, std::string_view help) const {
  throw located_error(*this, key_offset, cause, help);
}

int JsonValue::line() const { return document->line(offset); }

const std::string& JsonValue::string() const { return require_kind(*this, Kind::string).text; }

bool JsonValue::boolean() const { return require_kind(*this, Kind::boolean).text == "true"; }

std::int64_t JsonValue::integer(std::int64_t min, std::int64_t max) const {
  require_kind(*this, Kind::number);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = text.find_first_not_of(".0", end - text.data()) == std::string::npos;
  if (error != std::errc{} || !is_whole || value < min || value > max) {
    fail(fmt::format("expected a whole number from {} to {}, found {:.40}", min, max, text));
  }
  return value;
}

std::span<const JsonValue> JsonValue::array() const {
  return require_kind(*this, Kind::array).items;
}

std::span<const JsonValue> JsonValue::members() const {
  return require_kind(*this, Kind::object).items;
}

std::span<const JsonValue> JsonValue::one_or_many() const {
  return kind == Kind::array ? array() : std::span(this, 1);
}

size_t JsonValue::choice(std::span<const std::string_view> choices) const {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (std::ranges::equal(string(), choices[i], same_letter)) return i;
  }
  fail(fmt::format("unknown {} {}", key.empty() ? "word" : key, in_quotes(text)),
       suggest(text, choices));
}

const JsonValue* JsonValue::find(std::string_view name) const {
  for (const JsonValue& member : members()) {
    if (member.key == name) return &member;
  }
  return nullptr;
}

const JsonValue& JsonValue::at(std::string_view name, std::string_view help) const {
  const JsonValue* member = find(name);
  if (member == nullptr) fail("missing key " + in_quotes(name), help);
  return *member;
}

void JsonValue::allow_keys(std::span<const std::string_view> names) const {
  for (const JsonValue& member : members()) {
    if (std::ranges::find(names, member.key) == names.end()) {
      member.fail_at_key("unknown key " + in_quotes(member.key), suggest(member.key, names));
    }
  }
}

void JsonValue::allow_keys(std::initializer_list<std::string_view> names) const {
  allow_keys(std::span(names.begin(), names.size()));
}

}  // namespace convcheck
