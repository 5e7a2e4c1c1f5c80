// JSON as people write it, comments included. Every value knows its place, for error messages.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace convcheck {

inline constexpr std::size_t max_json_bytes = std::size_t{64} << 20;
inline constexpr std::size_t max_json_depth = 64;

class JsonDocument;

// A copy keeps its place, and must not outlive its document.
// An accessor throws a located InputError if the value is not what it asks for.
struct JsonValue {
  enum class Kind { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  std::string text;              // Of a scalar. A number's is as written.
  std::string key;               // Of an object's member.
  std::vector<JsonValue> items;  // Elements or members, in order.
  const JsonDocument* document = nullptr;
  std::uint32_t offset = 0;
  std::uint32_t key_offset = 0;  // The same as `offset` where there is no key.

  [[noreturn]] void fail(std::string_view cause, std::string_view help = {}) const;
  [[noreturn]] void fail_at_key(std::string_view cause, std::string_view help = {}) const;
  int line() const;

  const std::string& string() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;
  std::span<const JsonValue> array() const;
  std::span<const JsonValue> members() const;
  // An array's elements; any other value stands for an array of itself.
  std::span<const JsonValue> one_or_many() const;
  // The index of this string among `choices`, in any letter case.
  std::size_t choice(std::span<const std::string_view> choices) const;

  const JsonValue* find(std::string_view name) const;
  const JsonValue& at(std::string_view name, std::string_view help = {}) const;
  void allow_keys(std::span<const std::string_view> names) const;
  void allow_keys(std::initializer_list<std::string_view> names) const;
};

class JsonDocument {
 public:
  // Both refuse bad syntax, duplicate keys and deep nesting. A file is held to the size limit.
  explicit JsonDocument(const std::string& path);
  JsonDocument(std::string name, std::string text);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  const JsonValue& root() const { return root_; }
  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }

  int line(std::size_t offset) const;
  // "name:line:column: error: cause\n  help: help"
  InputError error(std::size_t offset, std::string_view cause, std::string_view help) const;

 private:
  std::string name_;
  std::string text_;
  std::vector<std::uint32_t> line_starts_;
  JsonValue root_;
};

// The same for a message: cut short if it is long.
std::string in_quotes(std::string_view text);

// Help for a word that is none of `choices`: the nearest if it looks like a slip, else all.
std::string suggest(std::string_view given, std::span<const std::string_view> choices);

}  // namespace convcheck
