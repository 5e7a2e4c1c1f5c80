#include <fmt/core.h>

#include "cases/case_json.hpp"
#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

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

// Does nothing for a key that is not a mode.
void read_mode(const JsonValue& member, const Format& from, Step& step) {
  const std::string_view key = member.key;
  if (key == "round") {
    step.rounding = read_name(member, key, find_rounding, rounding_names);
  } else if (key == "saturation") {
    step.saturation = read_name(member, key, find_saturation, saturation_names);
  } else if (key == "relu") {
    step.relu = member.boolean();
  } else if (key == "integral") {
    step.integral = member.boolean() && !is_integer(step.to);
  } else if (key == "ftz") {
    set_ftz(from, step, member.boolean());
  } else if (key == "flush") {
    const size_t sides = member.choice(flush_words);
    step.flush_input = (sides & 1) != 0 && !is_integer(from);
    step.flush_result = (sides & 2) != 0 && !is_integer(step.to);
  }
}

// `modes` is a case, a step of `via`, or the bare format that stands for such a step.
Step read_step(const JsonValue& modes, const Format& from, const Format& to) {
  Step step{.to = to, .saturation = default_saturation(from, to)};
  if (modes.kind != JsonValue::Kind::object) return step;
  if (const JsonValue* flush = modes.find("flush");
      flush != nullptr && modes.find("ftz") != nullptr) {
    flush->fail_at_key(R"("flush" and "ftz" say the same thing two ways)", "keep one of them");
  }
  for (const JsonValue& member : modes.members()) {
    read_mode(member, from, step);
    with_place(member, [&] { check_step(from, step); });
  }
  return step;
}

Step read_via_step(const JsonValue& entry, const Format& from) {
  const bool has_modes =
      entry.kind == JsonValue::Kind::object && entry.find("exponent_bits") == nullptr;
  if (has_modes)
    entry.allow_keys({"to", "round", "saturation", "ftz", "flush", "relu", "integral"});
  const Step step = read_step(entry, from, read_format(has_modes ? entry.at("to") : entry));
  if (step.rounding == Rounding::stochastic) {
    entry.fail("only the last step may round stochastically");
  }
  return step;
}

}  // namespace

Conversion read_conversion(const JsonValue& entry) {
  constexpr std::string_view help = R"(a case converts "from" one format "to" another)";
  Conversion conversion{.from = read_format(entry.at("from", help)), .step_count = 0};
  Format current = conversion.from;
  if (const JsonValue* via = entry.find("via")) {
    if (via->one_or_many().size() >= max_steps) {
      via->fail(fmt::format("a conversion passes through at most {} formats", max_steps - 1));
    }
    for (const JsonValue& step : via->one_or_many()) {
      conversion.steps[conversion.step_count++] = read_via_step(step, current);
      current = target(conversion);
    }
  }
  const Format to = read_format(entry.at("to", help));
  if (is_integer(to) && !is_integer(current)) {
    entry.at("round", R"(from float to integer it has no default: "rz" as in C, "rn" to nearest)");
  }
  conversion.steps[conversion.step_count++] = read_step(entry, current, to);
  return conversion;
}

void check_conversion_agrees(const JsonValue& entry, const PtxForm& form) {
  const Conversion& meant = form.contract.conversion;
  for (const JsonValue& member : entry.members()) {
    Conversion stated = meant;
    Step& step = stated.steps[0];
    if (member.key == "from") stated.from = read_format(member);
    if (member.key == "to") step.to = read_format(member);
    read_mode(member, meant.from, step);
    if (stated.from != meant.from || !same_step(step, meant.steps[0]))
      contradict_form(member, form);
  }
}

void contradict_form(const JsonValue& member, const PtxForm& form) {
  member.fail(fmt::format("{} contradicts {}", in_quotes(member.key), form.name),
              "remove the key: formats, modes and lanes follow from the form");
}

u64 read_value(const JsonValue& value, const Format& format) {
  if (value.kind != JsonValue::Kind::number && value.kind != JsonValue::Kind::string) {
    value.fail("expected a value", R"(write a number, a bit pattern such as "0x3c00", or "nan")");
  }
  return with_place(value, [&] { return parse_value(format, value.text); });
}

}  // namespace convcheck
