#include <fmt/core.h>

#include "cases/layout.hpp"
#include "keys/elementwise.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

// Bit 0 of the index stands for inputs, and bit 1 for results.
constexpr auto flush_words = std::to_array<std::string_view>({"none", "inputs", "results", "both"});

struct StepFrom {
  Format from;
  Step step;
};

StepFrom step_at(const Conversion& conversion, int index) {
  return {index == 0 ? conversion.from : conversion.steps[index - 1].to, conversion.steps[index]};
}

// Those of a case's last step, and of each step of "via".
const Keys<StepFrom>& mode_keys() {
  static const Keys<StepFrom> keys{
      {.name = "round",
       .read = [](const JsonValue& value, StepFrom& s) { s.step.rounding = read_rounding(value); },
       .write = [](const StepFrom& s) { return rounding_name(s.step.rounding); }},
      {.name = "saturation",
       .read = [](const JsonValue& value,
                  StepFrom& s) { s.step.saturation = read_saturation(value); },
       .write = [](const StepFrom& s) { return saturation_name(s.step.saturation); }},
      {.name = "ftz",
       .read = [](const JsonValue& value,
                  StepFrom& s) { set_ftz(s.from, s.step, value.boolean()); }},
      {.name = "flush",
       .read =
           [](const JsonValue& value, StepFrom& s) {
             const size_t sides = value.choice(flush_words);
             s.step.flush_input = (sides & 1) != 0 && !is_integer(s.from);
             s.step.flush_result = (sides & 2) != 0 && !is_integer(s.step.to);
           },
       .write =
           [](const StepFrom& s) {
             const size_t sides = (s.step.flush_input ? 1 : 0) + (s.step.flush_result ? 2 : 0);
             return only_if(sides != 0, flush_words.at(sides));
           }},
      {.name = "relu",
       .read = [](const JsonValue& value, StepFrom& s) { s.step.relu = value.boolean(); },
       .write = [](const StepFrom& s) { return only_if(s.step.relu, true); }},
      {.name = "pzo",
       .read =
           [](const JsonValue& value, StepFrom& s) {
             s.step.positive_zero = value.boolean() && !is_integer(s.step.to);
           },
       .write = [](const StepFrom& s) { return only_if(s.step.positive_zero, true); }},
      {.name = "integral",
       .read = [](const JsonValue& value,
                  StepFrom& s) { s.step.integral = value.boolean() && !is_integer(s.step.to); },
       .write = [](const StepFrom& s) { return only_if(s.step.integral, true); }}};
  return keys;
}

// Does nothing for a key that is not a mode.
void read_mode(const JsonValue& member, StepFrom& into) {
  const auto key = std::ranges::find(mode_keys(), member.key, &Key<StepFrom>::name);
  if (key != mode_keys().end()) key->read(member, into);
}

// `modes` is a case, a step of `via`, or the bare format that stands for such a step.
void add_step(const JsonValue& modes, const Format& to, Conversion& conversion) {
  StepFrom next = step_at(conversion, conversion.step_count);
  next.step = {.to = to, .saturation = default_saturation(next.from, to)};
  if (modes.kind == JsonValue::Kind::object) {
    if (const JsonValue* flush = modes.find("flush");
        flush != nullptr && modes.find("ftz") != nullptr)
      flush->fail_at_key(R"("flush" and "ftz" say the same thing two ways)", "keep one of them");
    for (const JsonValue& member : modes.members()) {
      read_mode(member, next);
      with_place(member, [&] { check_step(next.from, next.step); });
    }
  }
  conversion.steps[conversion.step_count++] = next.step;
}

void read_via(const JsonValue& via, Contract& contract) {
  if (via.one_or_many().size() >= max_steps)
    via.fail(fmt::format("a conversion passes through at most {} formats", max_steps - 1));
  KeyNames names = names_of(mode_keys());
  names.insert(names.begin(), "to");
  for (const JsonValue& step : via.one_or_many()) {
    const bool has_modes =
        step.kind == JsonValue::Kind::object && step.find("exponent_bits") == nullptr;
    if (has_modes) step.allow_keys(names);
    add_step(step, read_format(has_modes ? step.at("to") : step), contract.conversion);
    if (last_step(contract.conversion).rounding == Rounding::stochastic)
      step.fail("only the last step may round stochastically");
  }
}

Json via_json(const Contract& contract) {
  Json steps;
  for (int index = 0; index + 1 < contract.conversion.step_count; ++index) {
    const StepFrom step = step_at(contract.conversion, index);
    steps.push_back({{"to", format_name(step.step.to)}});
    write_keys(mode_keys(), step, steps.back());
  }
  return steps;
}

void read_last_step(const JsonValue& entry, Contract& contract) {
  Conversion& conversion = contract.conversion;
  const Format to = read_format(entry.at("to"));
  if (is_integer(to) && !is_integer(step_at(conversion, conversion.step_count).from))
    entry.at("round", R"(from float to integer it has no default: "rz" as in C, "rn" to nearest)");
  add_step(entry, to, conversion);
}

}  // namespace

const Keys<Contract>& conversion_keys() {
  static const Keys<Contract> keys = [] {
    const auto needed = always(R"(a case converts "from" one format "to" another)");
    Keys<Contract> all{
        {.name = "from",
         .read =
             [](const JsonValue& value, Contract& c) {
               c.conversion.from = read_format(value);
               c.conversion.step_count = 0;
             },
         .write = [](const Contract& c) { return format_name(c.conversion.from); },
         .need = needed},
        {.name = "via", .read = read_via, .write = via_json},
        {.name = "to",
         .write = [](const Contract& c) { return format_name(target(c.conversion)); },
         .need = needed,
         .read_among = read_last_step}};
    for (const Key<StepFrom>& mode : mode_keys()) {  // "to" reads them.
      all.push_back({.name = mode.name, .write = [&mode](const Contract& c) {
                       return mode.write
                                  ? mode.write(step_at(c.conversion, c.conversion.step_count - 1))
                                  : Json();
                     }});
    }
    return all;
  }();
  return keys;
}

Conversion with_key(Conversion conversion, const JsonValue& member) {
  StepFrom only = step_at(conversion, 0);
  if (member.key == "from") conversion.from = read_format(member);
  if (member.key == "to") only.step.to = read_format(member);
  read_mode(member, only);
  conversion.steps[0] = only.step;
  return conversion;
}

}  // namespace convcheck
