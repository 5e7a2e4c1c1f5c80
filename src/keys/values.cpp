#include "keys/values.hpp"

#include <fmt/core.h>

#include "cases/arch.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

template <class T>
T read_name(const JsonValue& value, std::string_view what,
            std::optional<T> (*find)(std::string_view), std::vector<std::string_view> (*names)()) {
  const std::optional<T> found = find(value.string());
  if (!found) {
    value.fail(fmt::format("unknown {} {}", what, in_quotes(value.text)),
               suggest(value.text, names()));
  }
  return *found;
}

}  // namespace

Format read_format(const JsonValue& value) {
  if (value.kind != JsonValue::Kind::object) {
    return read_name(value, "format", find_format, all_format_names);
  }
  value.allow_keys(
      {"name", "exponent_bits", "fraction_bits", "bias", "specials", "signed", "zero"});
  if (const JsonValue* name = value.find("name")) name->string();
  Format format{.specials = Specials::ieee};
  format.exponent_bits = static_cast<int>(value.at("exponent_bits").integer(1, 11));
  format.fraction_bits = static_cast<int>(value.at("fraction_bits").integer(0, 52));
  format.bias = (1 << (format.exponent_bits - 1)) - 1;
  if (const JsonValue* bias = value.find("bias")) {
    format.bias = static_cast<int>(bias->integer(-2046, 2046));
  }
  if (const JsonValue* specials = value.find("specials")) {
    format.specials = read_name(*specials, "specials", find_specials, specials_names);
  }
  if (const JsonValue* is_signed = value.find("signed")) format.is_signed = is_signed->boolean();
  if (const JsonValue* zero = value.find("zero")) format.has_zero = zero->boolean();
  with_place(value, [&] { check_format(format); });
  return format;
}

Rounding read_rounding(const JsonValue& value) {
  return read_name(value, "round", find_rounding, rounding_names);
}

Saturation read_saturation(const JsonValue& value) {
  return read_name(value, "saturation", find_saturation, saturation_names);
}

u64 read_value(const JsonValue& value, const Format& format) {
  if (value.kind != JsonValue::Kind::number && value.kind != JsonValue::Kind::string) {
    value.fail("expected a value", R"(write a number, a bit pattern such as "0x3c00", or "nan")");
  }
  return with_place(value, [&] { return parse_value(format, value.text); });
}

Arch read_arch(const JsonValue& name) {
  const std::optional<Arch> arch = parse_arch(name.string());
  if (!arch) {
    name.fail("unknown architecture " + in_quotes(name.text),
              R"(write it as "sm_90", "sm_100a" or "sm_120f")");
  }
  return *arch;
}

std::span<const JsonValue> one_for_each_lane(const JsonValue& list, const Contract& contract) {
  const std::span<const JsonValue> items = list.one_or_many();
  if (std::ssize(items) != contract.lane_count) {
    list.fail(fmt::format("{} given, but \"lanes\" is {}", items.size(), contract.lane_count),
              "list one for each lane, lane 0 first");
  }
  return items;
}

}  // namespace convcheck
