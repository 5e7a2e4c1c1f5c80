#include <fmt/core.h>

#include <algorithm>

#include "harness/expectation.hpp"
#include "keys/elementwise.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

void read_nan_rule(const JsonValue& rule, Contract& contract) {
  const std::string text = in_lower_case(rule.text);
  const bool is_word = text.size() > 1 && text.find_first_of("0123456789") == std::string::npos &&
                       text.find("inf") == std::string::npos;
  if (is_word && text != "any" && text != "ignore") {
    rule.fail("unknown NaN rule " + in_quotes(rule.text),
              R"(use "any", "ignore", or a bit pattern such as "0x7fff")");
  }
  contract.nan = !is_word ? NanRule::pattern : text == "any" ? NanRule::any : NanRule::ignore;
  contract.nan_pattern = is_word ? 0 : read_value(rule, target(contract.conversion));
}

Json nan_rule_json(const Contract& contract) {
  switch (contract.nan) {
    case NanRule::any: return "any";
    case NanRule::ignore: return "ignore";
    case NanRule::pattern: break;
  }
  return pattern_text(target(contract.conversion), contract.nan_pattern);
}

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

void read_domain(const JsonValue& entry, Contract& contract) {
  const JsonValue* stated = entry.find("domain");
  if (stated == nullptr) return;
  const Format& from = contract.conversion.from;
  const u64 largest = largest_finite_code(from);
  const u64 lowest = sign_bit(from) | (is_integer(from) || !from.is_signed ? 0 : largest);
  if (stated->kind != JsonValue::Kind::object) {
    const bool finite = is_second_word(*stated, "all", "finite");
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

Json domain_json(const Contract& contract) {
  if (!contract.domain.bounded) return {};
  const Format& from = contract.conversion.from;
  return {{"min", pattern_text(from, contract.domain.min)},
          {"max", pattern_text(from, contract.domain.max)}};
}

}  // namespace

const Keys<Contract>& input_keys() {
  static const Keys<Contract> keys{
      {.name = "nan", .read = read_nan_rule, .write = nan_rule_json},
      {.name = "domain", .write = domain_json, .read_among = read_domain}};
  return keys;
}

}  // namespace convcheck
