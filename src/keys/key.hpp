#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "ledger/vocabulary.hpp"
#include "support/json_document.hpp"
#include "support/json_text.hpp"

namespace convcheck {

// A key of a case file, declared once. What is accepted, what is read, what `list --json` writes,
// what goes into digests, and what the schema is tested against all follow from tables of these.
template <class Object>
struct Key {
  std::string_view name;
  // Called where the key is stated, in the table's order. It throws a located InputError.
  std::function<void(const JsonValue& value, Object&)> read;
  // Null leaves the key out. A new key must be left out at its default, or stored digests change.
  std::function<Json(const Object&)> write;
  // Help for a key that is missing, given what was read before it. Empty if it may be missing.
  std::function<std::string_view(const Object&)> need;
  // For a key whose meaning depends on its neighbours. It is called even if the key is missing.
  std::function<void(const JsonValue& object, Object&)> read_among;
};

template <class Object>
using Keys = std::vector<Key<Object>>;
using KeyNames = std::vector<std::string_view>;

template <class Object>
void read_keys(const Keys<Object>& keys, const JsonValue& object, Object& into) {
  for (const Key<Object>& key : keys) {
    const std::string_view help = key.need ? key.need(into) : "";
    const JsonValue* value = help.empty() ? object.find(key.name) : &object.at(key.name, help);
    if (value != nullptr && key.read) key.read(*value, into);
    if (key.read_among) key.read_among(object, into);
  }
}

template <class Object>
void write_keys(const Keys<Object>& keys, const Object& object, Json& out) {
  for (const Key<Object>& key : keys) {
    if (Json value = key.write ? key.write(object) : Json(); !value.is_null())
      out[std::string(key.name)] = std::move(value);
  }
}

template <class Object>
Json written_keys(const Keys<Object>& keys, const Object& object) {
  Json out = Json::object();
  write_keys(keys, object, out);
  return out;
}

inline bool has_name(const KeyNames& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

inline void add_name(KeyNames& names, std::string_view name) {
  if (!has_name(names, name)) names.push_back(name);
}

// Without repeats.
template <class... Objects>
KeyNames names_of(const Keys<Objects>&... tables) {
  KeyNames names;
  const auto add = [&](const auto& keys) {
    for (const auto& key : keys) add_name(names, key.name);
  };
  (add(tables), ...);
  return names;
}

template <class Object>
Keys<Object> joined(std::initializer_list<Keys<Object>> tables) {
  Keys<Object> all;
  for (const Keys<Object>& keys : tables) all.insert(all.end(), keys.begin(), keys.end());
  return all;
}

// For Key::need.
inline auto always(std::string_view help) {
  return [help](const auto& /*object*/) { return help; };
}

// For Key::write. These give null where there is nothing to say.
inline Json only_if(bool condition, Json value) { return condition ? std::move(value) : Json(); }

template <class Range>
Json unless_empty(const Range& items) {
  return items.empty() ? Json() : Json(items);
}

template <class Range, class Writer>
Json unless_empty(const Range& items, Writer write) {
  Json list;
  for (const auto& item : items) list.push_back(write(item));
  return list;
}

// For Key::read.
template <class Enum>
Enum read_word(const JsonValue& value) {
  return static_cast<Enum>(value.choice(words<Enum>));
}

inline bool is_second_word(const JsonValue& value, std::string_view first,
                           std::string_view second) {
  return value.choice(std::array{first, second}) == 1;
}

// Runs a parser whose errors have no place, and adds that of `value`.
template <class Parser>
auto with_place(const JsonValue& value, Parser parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    value.fail(error.cause, error.help);
  }
}

}  // namespace convcheck
