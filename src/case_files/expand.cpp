#include "case_files/expand.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "keys/case_keys.hpp"
#include "keys/subject_keys.hpp"

namespace convcheck {
namespace {

constexpr size_t max_matrix_names = 32;
constexpr size_t max_filled_string = size_t{1} << 20;
constexpr size_t max_filled_case = size_t{128} << 20;

[[noreturn]] void refuse_expansion(const JsonValue& where) {
  where.fail(fmt::format("the cases expand to more than {} GiB", max_expanded_bytes >> 30),
             "give the matrix fewer values, or the repeated case fewer witnesses");
}

// Fills one combination's values into copies of the case.
class Combination {
 public:
  explicit Combination(size_t& bytes_left) : bytes_left_(bytes_left) {}

  // A value may use the names that come before its own.
  void bind(const JsonValue& axis, const JsonValue& value) {
    JsonValue bound = filled(value);
    bound.key = axis.key;
    values_.push_back(std::move(bound));
  }

  const std::vector<JsonValue>& values() const { return values_; }

  JsonValue filled(const JsonValue& value) { return copy(value, true); }

 private:
  // What was filled in is not searched for names again.
  JsonValue copy(const JsonValue& value, bool fill) {
    const std::string_view text = value.text;
    if (fill && text.starts_with('{') && text.ends_with('}')) {
      if (const JsonValue* whole = look_up(text.substr(1, text.size() - 2), value)) {
        JsonValue result = copy(*whole, false);
        result.key = value.key;
        return result;
      }
    }
    JsonValue result{value.kind,      fill ? filled_text(value) : value.text,
                     value.key,       {},
                     value.document,  value.offset,
                     value.key_offset};
    const size_t bytes = sizeof result + result.text.size() + result.key.size();
    if (bytes > bytes_left_) refuse_expansion(value);
    bytes_left_ -= bytes;
    filled_bytes_ += fill ? result.text.size() - smaller(result.text.size(), text.size()) : bytes;
    if (filled_bytes_ > max_filled_case) value.fail("the matrix adds more than 128 MiB to a case");
    result.items.reserve(value.items.size());
    for (const JsonValue& item : value.items) result.items.push_back(copy(item, fill));
    return result;
  }

  std::string filled_text(const JsonValue& value) const {
    std::string result;
    std::string_view rest = value.text;
    for (size_t close = 0; (close = rest.find('}')) != std::string_view::npos;) {
      const size_t open = rest.rfind('{', close);
      const JsonValue* part = open == std::string_view::npos
                                  ? nullptr
                                  : look_up(rest.substr(open + 1, close - open - 1), value);
      if (part != nullptr && part->kind >= JsonValue::Kind::array) {
        value.fail(fmt::format("{} is a list or an object, so it cannot be part of a string",
                               rest.substr(open, close + 1 - open)),
                   "name one of an object's fields, as in {name.field}");
      }
      result += rest.substr(0, part != nullptr ? open : close + 1);
      if (part != nullptr) result += part->text;
      if (result.size() > value.text.size() + max_filled_string) {
        value.fail("the matrix adds more than 1 MiB to this string");
      }
      rest.remove_prefix(close + 1);
    }
    return result += rest;
  }

  // The value of "name" or "name.field"; null for text that only happens to be in braces.
  const JsonValue* look_up(std::string_view path, const JsonValue& user) const {
    const size_t dot = path.find('.');
    const auto named = std::ranges::find(values_, path.substr(0, dot), &JsonValue::key);
    if (named == values_.end()) return nullptr;
    if (dot == std::string_view::npos) return &*named;
    if (named->kind != JsonValue::Kind::object) return nullptr;
    const std::string_view field = path.substr(dot + 1);
    const JsonValue* found = named->find(field);
    if (found == nullptr) {
      named->fail(
          "missing field " + in_quotes(field),
          fmt::format("line {} uses it, so every value of this name needs it", user.line()));
    }
    return found;
  }

  size_t& bytes_left_;
  size_t filled_bytes_ = 0;
  std::vector<JsonValue> values_;
};

void check_matrix_size(const JsonValue& matrix) {
  if (matrix.members().size() > max_matrix_names) {
    matrix.fail(fmt::format("a matrix has at most {} names", max_matrix_names));
  }
}

void inherit_missing(JsonValue& object, const JsonValue& defaults) {
  for (const JsonValue& member : defaults.members()) {
    if (object.find(member.key) == nullptr) object.items.push_back(member);
  }
}

// The shared names come first, so that the case's own values can use them.
void inherit_matrix(JsonValue& matrix, const JsonValue& shared) {
  std::vector<JsonValue> axes;
  for (const JsonValue& axis : shared.members()) {
    const JsonValue* own = matrix.find(axis.key);
    axes.push_back(own != nullptr ? *own : axis);
  }
  for (const JsonValue& axis : matrix.members()) {
    if (shared.find(axis.key) == nullptr) axes.push_back(axis);
  }
  matrix.items = std::move(axes);
}

// A subject inherits key by key, so that cases can share headers and differ in `body`.
JsonValue with_defaults(const JsonValue& entry, const JsonValue& defaults) {
  JsonValue merged = entry;
  for (JsonValue& member : merged.items) {
    const JsonValue* shared = defaults.find(member.key);
    if (shared == nullptr || shared->kind != JsonValue::Kind::object ||
        member.kind != JsonValue::Kind::object) {
      continue;
    }
    if (member.key == "matrix") {
      check_matrix_size(member);
      check_matrix_size(*shared);
      inherit_matrix(member, *shared);
    } else if (member.key == "subject" && same_subject_kind(member, *shared)) {
      member.allow_keys(subject_key_names());
      shared->allow_keys(subject_key_names());
      inherit_missing(member, *shared);
    }
  }
  inherit_missing(merged, defaults);
  return merged;
}

// Whether the matrix name `key` sets that key, rather than the case building it from the name.
bool matrix_sets(const JsonValue& entry, const JsonValue& merged, std::string_view key) {
  if (key == "matrix" || !has_name(case_key_names(), key)) return false;
  const JsonValue* stated = merged.find(key);
  if (stated == nullptr) return true;
  if (stated->text.find(fmt::format("{{{}", key)) != std::string::npos) return false;
  if (entry.find(key) == nullptr) return true;
  stated->fail_at_key(in_quotes(key) + " is set both here and by the matrix", "remove one of them");
}

size_t count_combinations(const JsonValue& matrix, size_t limit) {
  check_matrix_size(matrix);
  size_t count = 1;
  for (const JsonValue& axis : matrix.members()) {
    if (axis.array().empty()) axis.fail("an empty list would drop the case", "give it a value");
    count = std::min(count * axis.items.size(), limit + 1);
  }
  return count;
}

}  // namespace

void Expander::expand(const JsonValue& entry, const JsonValue* defaults,
                      const std::function<void(const JsonValue&)>& visit) {
  entry.allow_keys(case_key_names());
  JsonValue merged = defaults != nullptr ? with_defaults(entry, *defaults) : entry;
  JsonValue matrix{.kind = JsonValue::Kind::object};
  if (const auto stated = std::ranges::find(merged.items, "matrix", &JsonValue::key);
      stated != merged.items.end()) {
    matrix = std::move(*stated);
    merged.items.erase(stated);
  }
  const size_t count = count_combinations(matrix, cases_left_);
  if (count > cases_left_) {
    entry.fail(fmt::format("there are more than {} cases", max_cases),
               "give the matrix fewer values, or run the files apart");
  }
  cases_left_ -= count;

  std::vector<bool> sets_key;
  for (const JsonValue& axis : matrix.items) {
    sets_key.push_back(matrix_sets(entry, merged, axis.key));
    if (sets_key.back()) {
      std::erase_if(merged.items, [&](const JsonValue& item) { return item.key == axis.key; });
    }
  }

  for (size_t index = 0; index < count; ++index) {
    const size_t bytes_before = bytes_left_;
    Combination combination(bytes_left_);
    size_t period = count;
    for (const JsonValue& axis : matrix.items) {
      period /= axis.items.size();
      combination.bind(axis, axis.items[index / period % axis.items.size()]);
    }
    JsonValue expanded = combination.filled(merged);
    for (size_t i = 0; i < sets_key.size(); ++i) {
      if (sets_key[i]) expanded.items.push_back(combination.values()[i]);
    }
    // The first combination tells the size of all, so that too many are refused at once.
    if (index == 0 && (bytes_before - bytes_left_) * count > bytes_before) refuse_expansion(entry);
    visit(expanded);
  }
}

}  // namespace convcheck
