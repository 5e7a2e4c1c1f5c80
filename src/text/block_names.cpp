#include "text/block_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json_document.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

struct NamedBlockFormat {
  std::string_view name;
  BlockFormat format;
};

constexpr auto block_formats = std::to_array<NamedBlockFormat>({{"mxfp8_e4m3", formats::mxfp8_e4m3},
                                                                {"mxfp8_e5m2", formats::mxfp8_e5m2},
                                                                {"mxfp6_e2m3", formats::mxfp6_e2m3},
                                                                {"mxfp6_e3m2", formats::mxfp6_e3m2},
                                                                {"mxfp4", formats::mxfp4},
                                                                {"mxint8", formats::mxint8},
                                                                {"nvfp4", formats::nvfp4}});

[[noreturn]] void refuse_name(std::string_view key, std::string_view name,
                              const std::vector<std::string_view>& choices) {
  throw InputError(fmt::format("{} is not a {} of this conversion", in_quotes(name), key),
                   suggest(name, choices));
}

}  // namespace

std::optional<BlockFormat> find_block_format(std::string_view name) {
  const std::string lower = in_lower_case(name);
  for (const NamedBlockFormat& each : block_formats) {
    if (each.name == lower) return each.format;
  }
  return std::nullopt;
}

std::string_view block_format_name(const BlockFormat& format) {
  return std::ranges::find_if(block_formats,
                              [&](const NamedBlockFormat& each) {
                                return each.format.element == format.element &&
                                       each.format.scale == format.scale;
                              })
      ->name;
}

std::vector<std::string_view> all_format_names() {
  std::vector<std::string_view> names = format_names();
  for (const NamedBlockFormat& each : block_formats) names.push_back(each.name);
  return names;
}

std::string source_name(const BlockRule& rule) {
  return rule.quantises ? format_name(rule.plain) : std::string(block_format_name(rule.format));
}

std::string target_name(const BlockRule& rule) {
  return rule.quantises ? std::string(block_format_name(rule.format)) : format_name(rule.plain);
}

std::string_view scale_rule_name(ScaleRule rule) {
  constexpr auto names = std::to_array<std::string_view>(
      {"floor", "ceil", "ceil_divide", "ceil_reciprocal", "divide", "reciprocal", "multiply",
       "folded", "element_first", "scales_first"});
  return names.at(static_cast<size_t>(rule));
}

std::vector<ScaleRule> scale_rules_for(const BlockRule& rule) {
  using enum ScaleRule;
  if (has_tensor_scale(rule.format)) {
    if (rule.quantises) return {divide, reciprocal, multiply, folded};
    return {element_first, scales_first};
  }
  if (rule.quantises) return {floor, ceil, ceil_divide, ceil_reciprocal};
  return {element_first};
}

BlockRule usual_block_rule(std::string_view from, std::string_view to) {
  BlockRule rule{.quantises = find_block_format(to).has_value()};
  rule.format = find_block_format(rule.quantises ? to : from).value();
  const std::string_view other = rule.quantises ? from : to;
  rule.plain = find_format(other).value_or(Format{});
  if (rule.plain != formats::f32 && rule.plain != formats::f16 && rule.plain != formats::bf16) {
    throw InputError(fmt::format("{} cannot be the other side of {}", in_quotes(other),
                                 block_format_name(rule.format)),
                     "use f32, f16 or bf16");
  }
  rule.scale_rule = scale_rules_for(rule).front();
  rule.saturation = rule.quantises ? Saturation::finite : Saturation::none;
  rule.element_bits = width(rule.format.element) == 4 ? 4 : 8;
  return rule;
}

void set_block_mode(BlockRule& rule, std::string_view key, std::string_view name) {
  if (key == "round") {
    rule.rounding = find_rounding(name).value_or(Rounding::stochastic);
    if (rule.rounding == Rounding::stochastic) {
      refuse_name("rounding", name, {"rn", "rna", "rz", "rm", "rp", "ro"});
    }
  } else if (key == "saturation") {
    rule.saturation = find_saturation(name).value_or(Saturation::unit);
    if (rule.quantises && !has_nan(rule.format.element) && rule.saturation != Saturation::finite) {
      refuse_name(key, name, {"finite"});
    }
    if (rule.saturation == Saturation::unit) refuse_name(key, name, {"none", "finite", "keep_inf"});
  } else {
    std::vector<std::string_view> names;
    for (const ScaleRule each : scale_rules_for(rule)) {
      rule.scale_rule = each;
      if (names.emplace_back(scale_rule_name(each)) == in_lower_case(name)) return;
    }
    refuse_name("scale rule", name, names);
  }
}

u32 parse_tensor_scale(const BlockRule& rule, std::string_view text) {
  if (!has_tensor_scale(rule.format)) {
    throw InputError(fmt::format("{} has no tensor scale", block_format_name(rule.format)));
  }
  // Within these, no product or reciprocal of the two scales leaves f32's normal range.
  constexpr u32 least = (127 - 100) << 23;
  constexpr u32 most = (127 + 100) << 23;
  const auto code = static_cast<u32>(parse_value(formats::f32, text));
  if (code < least || code > most) throw InputError("a tensor scale is from 2^-100 to 2^100");
  return code;
}

}  // namespace convcheck
