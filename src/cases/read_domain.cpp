#include "cases/read_domain.hpp"

#include <fmt/core.h>

#include "cases/read_case.hpp"
#include "harness/expectation.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

std::optional<u64> nearest_value(const JsonValue& value, const Format& format) try {
  return parse_value(format, value.text);
} catch (const InputError&) {
  return std::nullopt;
}

std::span<const JsonValue> items_under(const JsonValue& object, std::string_view key) {
  const JsonValue* list = object.kind == JsonValue::Kind::object ? object.find(key) : nullptr;
  return list != nullptr ? list->one_or_many() : std::span<const JsonValue>{};
}

// Whether the case asks for this very input: as a witness, as a constant, or as both its bounds.
bool is_named_input(const JsonValue& entry, const Format& from, u64 code) {
  const auto has_it = [&](const JsonValue& object, std::string_view key) {
    return std::ranges::any_of(items_under(object, key), [&](const JsonValue& value) {
      return nearest_value(value, from) == code;
    });
  };
  const JsonValue* min = entry.at("domain").find("min");
  const JsonValue* max = entry.at("domain").find("max");
  return (min != nullptr && max != nullptr && min->text == max->text) ||
         has_it(entry, "constants") ||
         std::ranges::any_of(items_under(entry, "witnesses"),
                             [&](const JsonValue& witness) { return has_it(witness, "in"); });
}

u64 read_bound(const JsonValue& entry, const JsonValue& value, const Format& from, Bound bound) {
  if (value.kind != JsonValue::Kind::number && value.kind != JsonValue::Kind::string) {
    return read_value(value, from);  // It says what a value looks like.
  }
  const std::optional<u64> inner =
      with_place(value, [&] { return parse_bound(from, value.text, bound); });
  if (inner && is_nan(from, *inner)) value.fail("NaN cannot bound a domain");
  // A witness of 0.1 is rounded to nearest, and must not fall outside a bound of 0.1.
  const std::optional<u64> nearest = nearest_value(value, from);
  if (nearest && nearest != inner && is_named_input(entry, from, *nearest)) return *nearest;
  if (!inner) {
    value.fail(fmt::format("the domain is empty: every {} is {} this", format_name(from),
                           bound == Bound::lower ? "below" : "above"),
               "move the bound into the format's range");
  }
  return *inner;
}

}  // namespace

void read_domain(const JsonValue& entry, Contract& contract) {
  const JsonValue* stated = entry.find("domain");
  if (stated == nullptr) return;
  const Format& from = contract.conversion.from;
  const u64 largest = largest_finite_code(from);
  const u64 lowest = sign_bit(from) | (is_integer(from) || !from.is_signed ? 0 : largest);
  if (stated->kind != JsonValue::Kind::object) {
    const bool finite = stated->choice(std::to_array<std::string_view>({"all", "finite"})) == 1;
    if (finite && has_nan(from)) contract.domain = {true, lowest, largest};
    return;
  }
  stated->allow_keys({"min", "max"});
  const auto read = [&](std::string_view key, Bound bound, u64 otherwise) {
    const JsonValue* value = stated->find(key);
    return value != nullptr ? read_bound(entry, *value, from, bound) : otherwise;
  };
  contract.domain = {true, read("min", Bound::lower, lowest), read("max", Bound::upper, largest)};
  if (!in_domain(contract, contract.domain.min)) {
    stated->fail("the domain is empty",
                 fmt::format(R"("min" must not be above "max", and some {} must lie between them)",
                             format_name(from)));
  }
}

}  // namespace convcheck
