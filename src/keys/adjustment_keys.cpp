#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/operands.hpp"
#include "keys/elementwise.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

constexpr auto scaling_words =  // Scaling::none has no word.
    std::to_array<std::string_view>({"multiply", "divide", "reciprocal"});
constexpr long long largest_bias = 1LL << 32;
constexpr int largest_result_exponent = 1022;

// Exact products, ties, scales as calibration gives them, and one just below a power of two.
constexpr std::array usual_scales{1.0F, 0.25F, 3.0F, 0.1F, 1.0F / 448, 0x1.fffffep-1F, 1e3F, 1e-6F};

void add_value(OperandValues& values, u32 word) {
  const u32* end = values.words + values.count;
  if (std::find<const u32*>(values.words, end, word) == end) values.words[values.count++] = word;
}

void read_values(const JsonValue& list, const Format& format, OperandValues& values) {
  const std::span<const JsonValue> items = list.one_or_many();
  if (items.empty() || items.size() > max_operand_values) {
    list.fail(fmt::format("an operand takes 1 to {} values", max_operand_values),
              "every input runs with each; without a list it gets the usual ones");
  }
  for (const JsonValue& item : items) add_value(values, static_cast<u32>(read_value(item, format)));
}

// The format whose codes a bias or a zero point shifts.
const Format& shifted_format(const JsonValue& key, const Conversion& conversion) {
  const Format& format = is_integer(conversion.from) ? conversion.from : target(conversion);
  if (!is_integer(format) || width(format) > 32) {
    key.fail_at_key(in_quotes(key.key) +
                        " shifts an integer of up to 32 bits: the source if that "
                        "is an integer, else the target",
                    R"(a float format's exponent bias goes inside "from" or "to")");
  }
  return format;
}

void read_zero_point(const JsonValue& stated, Contract& contract) {
  if (stated.kind == JsonValue::Kind::boolean && !stated.boolean()) return;
  const Format& format = shifted_format(stated, contract.conversion);
  OperandValues& values = contract.zero_points;
  contract.adjustment.has_zero_point = true;
  if (stated.kind != JsonValue::Kind::boolean) return read_values(stated, formats::i32, values);
  // Beyond 16 bits, the routine's own int arithmetic would overflow on most inputs.
  const u32 count = 1U << smaller(width(format), 16);
  const u32 least = format.is_signed ? 0 - count / 2 : 0;
  values.open = count > 16;
  if (values.open) {
    for (const u32 step : {count / 2, 0U, 1U, count / 3, count / 2 - 1, count / 2 + 1, count - 1}) {
      add_value(values, least + step);
    }
  } else {
    for (u32 step = 0; step < count; ++step) add_value(values, least + step);
  }
}

void read_scale(const JsonValue& stated, Contract& contract) {
  const bool is_object = stated.kind == JsonValue::Kind::object;
  if (is_object) stated.allow_keys({"op", "values", "ftz", "flush_source"});
  constexpr std::string_view help =
      R"(write "multiply", or {"op": "divide", "values": [0.5, 3]}; a fixed power of two is "result_scale")";
  const JsonValue& op = is_object ? stated.at("op", help) : stated;
  if (op.kind != JsonValue::Kind::string) op.fail("say what the body does with the scale", help);
  contract.adjustment.scaling = static_cast<Scaling>(op.choice(scaling_words) + 1);
  if (const JsonValue* ftz = is_object ? stated.find("ftz") : nullptr) {
    contract.adjustment.scaling_flushes = ftz->boolean();
  }
  if (const JsonValue* flush = is_object ? stated.find("flush_source") : nullptr) {
    contract.adjustment.flushes_source = flush->boolean();
  }
  if (const JsonValue* list = is_object ? stated.find("values") : nullptr) {
    return read_values(*list, formats::f32, contract.scales);
  }
  contract.scales.open = true;
  for (const float scale : usual_scales) add_value(contract.scales, std::bit_cast<u32>(scale));
}

int read_result_exponent(const JsonValue& stated) {
  JsonValue number = stated;
  if (stated.text.starts_with("2^")) number.text = "0x1p" + stated.text.substr(2);
  int exponent = 0;
  const double fraction =
      std::frexp(std::bit_cast<double>(read_value(number, formats::f64)), &exponent);
  if (fraction != 0.5 || std::abs(exponent - 1) > largest_result_exponent) {
    stated.fail(fmt::format("the result's scale is a power of two from 2^-{0} to 2^{0}",
                            largest_result_exponent),
                R"(write it as "2^-8" or 0.25; any other factor is a run-time "scale")");
  }
  return exponent - 1;
}

std::span<const u32> listed_values(const OperandValues& values) {
  return {values.words, values.open ? 0 : static_cast<size_t>(values.count)};
}

Json zero_point_json(const Contract& contract) {
  if (contract.zero_points.open) return true;
  return unless_empty(listed_values(contract.zero_points),
                      [](u32 word) { return static_cast<int>(word); });
}

Json scale_json(const Contract& contract) {
  if (!has_scale(contract)) return {};
  Json scale{{"op", scaling_words.at(static_cast<size_t>(contract.adjustment.scaling) - 1)}};
  if (const auto values = listed_values(contract.scales); !values.empty())
    scale["values"] = patterns_json(formats::f32, values);
  if (contract.adjustment.scaling_flushes) scale["ftz"] = true;
  if (contract.adjustment.flushes_source) scale["flush_source"] = true;
  return scale;
}

void read_zero_sign(const JsonValue& rule, Contract& contract) {
  const Format& to = target(contract.conversion);
  const bool has_two_zeros =
      !is_integer(to) && to.is_signed && to.has_zero && !nan_replaces_negative_zero(to);
  contract.free_zero_sign = is_second_word(rule, "exact", "any") && has_two_zeros;
}

}  // namespace

const Keys<Contract>& adjustment_keys() {
  static const Keys<Contract> keys{
      {.name = "bias",
       .read =
           [](const JsonValue& value, Contract& c) {
             c.adjustment.bias = value.integer(-largest_bias, largest_bias);
             if (c.adjustment.bias != 0) shifted_format(value, c.conversion);
           },
       .write =
           [](const Contract& c) { return only_if(c.adjustment.bias != 0, c.adjustment.bias); }},
      {.name = "zero_point", .read = read_zero_point, .write = zero_point_json},
      {.name = "scale", .read = read_scale, .write = scale_json},
      {.name = "result_scale",
       .read = [](const JsonValue& value,
                  Contract& c) { c.adjustment.result_exponent = read_result_exponent(value); },
       .write =
           [](const Contract& c) {
             const int exponent = c.adjustment.result_exponent;
             return only_if(exponent != 0, fmt::format("2^{}", exponent));
           }},
      {.name = "zero_sign", .read = read_zero_sign, .write = [](const Contract& c) {
         return only_if(c.free_zero_sign, "any");
       }}};
  return keys;
}

}  // namespace convcheck
