#include "keys/block_keys.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "cases/layout.hpp"
#include "harness/block_judge.hpp"
#include "keys/subject_keys.hpp"
#include "text/block_names.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

// None, what a tensor with an amax of 10 gets, and two others that are not powers of two.
constexpr std::array usual_tensor_scales{1.0F, 10.0F / (448 * 6), 0.3F, 77.0F};
constexpr int most_approximate_ulps = 1 << 12;

u32 read_scale_code(const JsonValue& value, const BlockFormat& format) {
  const auto code = static_cast<u32>(read_value(value, format.scale));
  if (code >= scale_count(format) - 1) value.fail("a scale is a number that is not negative");
  return code;
}

// For a key that only a quantiser has.
BlockRule& quantiser(const JsonValue& member, BlockKeys& keys) {
  if (!keys.rule.quantises)
    member.fail_at_key(in_quotes(member.key) + " is only for the way into a block");
  return keys.rule;
}

void read_block_formats(const JsonValue& entry, BlockKeys& keys) {
  constexpr std::string_view help = "the other side of a block format is f32, f16 or bf16";
  const JsonValue& from = entry.at("from", help);
  const JsonValue& to = entry.at("to", help);
  keys.rule = with_place(find_block_format(to.text) ? from : to,
                         [&] { return usual_block_rule(from.text, to.text); });
  if (!has_tensor_scale(keys.rule.format)) return;
  for (const float scale : usual_tensor_scales)
    keys.tensor_scales.words[keys.tensor_scales.count++] = std::bit_cast<u32>(scale);
}

void read_block_mode(const JsonValue& member, BlockKeys& keys) {
  const std::string& name = member.string();
  with_place(member, [&] { set_block_mode(keys.rule, member.key, name); });
}

void read_block_nan(const JsonValue& value, BlockKeys& keys) {
  BlockRule& rule = keys.rule;
  rule.nan = static_cast<BlockNan>(value.choice(block_nan_words));
  if (rule.nan == BlockNan::element && !(rule.quantises && has_nan(rule.format.element)))
    value.fail("only a quantiser to fp8 can keep a NaN in its element", R"(use "any" or "ignore")");
}

void read_element_bits(const JsonValue& value, BlockKeys& keys) {
  const int bits = width(keys.rule.format.element);
  const int apart = keys.rule.element_bits = static_cast<int>(value.integer(bits, 8));
  if (apart != bits && apart != 8) value.fail(fmt::format("elements lie {} or 8 bits apart", bits));
}

void read_tensor_scales(const JsonValue& list, BlockKeys& keys) {
  if (list.one_or_many().empty() || list.one_or_many().size() > max_operand_values)
    list.fail(fmt::format("list 1 to {} tensor scales", max_operand_values));
  OperandValues& scales = keys.tensor_scales = {};
  for (const JsonValue& item : list.one_or_many())
    scales.words[scales.count++] =
        with_place(item, [&] { return parse_tensor_scale(keys.rule, item.text); });
}

void read_approximate_ulps(const JsonValue& value, BlockKeys& keys) {
  BlockRule& rule = quantiser(value, keys);
  rule.approximate_ulps = static_cast<int>(value.integer(0, most_approximate_ulps));
  if (rule.approximate_ulps != 0 && !takes_ulps(rule.scale_rule))
    value.fail("this scale rule is exact, and has no quotient to be off",
               R"(use "scale_rule": "ceil_reciprocal")");
}

void read_zero_scale(const JsonValue& value, BlockKeys& keys) {
  BlockRule& rule = quantiser(value, keys);
  rule.any_zero_scale = in_lower_case(value.text) == "any";
  rule.zero_scale = rule.any_zero_scale ? 0 : read_scale_code(value, rule.format);
}

Json zero_scale_json(const BlockKeys& keys) {
  const BlockRule& rule = keys.rule;
  return only_if(rule.quantises,
                 rule.any_zero_scale ? "any" : pattern_text(rule.format.scale, rule.zero_scale));
}

void read_scale_padding(const JsonValue& value, BlockKeys& keys) {
  quantiser(value, keys).free_padding = value.choice(scale_padding_words) == 1;
  if (keys.rule.layout != ScaleLayout::tiled)
    value.fail_at_key("row-major scales have no padding", R"(add "scale_layout": "128x4")");
}

void fit_block_arrays(const JsonValue& entry, BlockRule& rule, Case& into) {
  fit_arrays(entry, into);
  const Lane& second = into.contract.lanes[1];
  if (entry.find("element_bits") == nullptr)
    rule.element_bits = rule.quantises ? second.dst_at : second.src_at;
  ArrayRules& rules = arrays_of(into.subject)->rules;
  rules.multiple_of = std::lcm(rules.multiple_of, static_cast<u64>(rule.format.size));
  rules.src_bits = 32 * blocks::source(rule).words;
  rules.dst_bits = 32 * blocks::result(rule).words;
  if (rule.layout == ScaleLayout::tiled && !rules.has_rows) {
    entry.at("subject").fail("tiled scales need a subject that takes rows",
                             as<KernelSubject>(into.subject) != nullptr
                                 ? R"(put "rows" and "cols" in "args")"
                                 : R"(add "rows": true)");
  }
}

}  // namespace

const Keys<BlockKeys>& block_keys() {
  using B = BlockKeys;
  static const Keys<B> keys{
      {.name = "from",
       .write = [](const B& b) { return source_name(b.rule); },
       .read_among = read_block_formats},
      {.name = "to", .write = [](const B& b) { return target_name(b.rule); }},
      {.name = "scale_rule",
       .read = read_block_mode,
       .write = [](const B& b) { return unless_empty(scale_rule_name(b.rule.scale_rule)); }},
      {.name = "round",
       .read = read_block_mode,
       .write = [](const B& b) { return rounding_name(b.rule.rounding); }},
      {.name = "saturation",
       .read = read_block_mode,
       .write = [](const B& b) { return saturation_name(b.rule.saturation); }},
      {.name = "nan",
       .read = read_block_nan,
       .write = [](const B& b) { return block_nan_words.at(static_cast<size_t>(b.rule.nan)); }},
      {.name = "element_bits",
       .read = read_element_bits,
       .write = [](const B& b) { return b.rule.element_bits; }},
      {.name = "tensor_scales",
       .read = read_tensor_scales,
       .write =
           [](const B& b) {
             return patterns_json(formats::f32,
                                  std::span(b.tensor_scales.words, b.tensor_scales.count));
           }},
      {.name = "ftz",
       .read = [](const JsonValue& value, B& b) { quantiser(value, b).flush = value.boolean(); },
       .write = [](const B& b) { return only_if(b.rule.flush, true); }},
      {.name = "approximate_ulps",
       .read = read_approximate_ulps,
       .write =
           [](const B& b) {
             return only_if(b.rule.approximate_ulps != 0, b.rule.approximate_ulps);
           }},
      {.name = "min_scale",
       .read =
           [](const JsonValue& value, B& b) {
             BlockRule& rule = quantiser(value, b);
             rule.min_scale = rule.zero_scale = read_scale_code(value, rule.format);
           },
       .write =
           [](const B& b) {
             return only_if(b.rule.min_scale != 0,
                            pattern_text(b.rule.format.scale, b.rule.min_scale));
           }},
      {.name = "zero_scale", .read = read_zero_scale, .write = zero_scale_json},
      {.name = "zero_sign",
       .read = [](const JsonValue& value,
                  B& b) { b.rule.free_zero_sign = is_second_word(value, "exact", "any"); },
       .write = [](const B& b) { return only_if(b.rule.free_zero_sign, "any"); }},
      {.name = "domain",
       .read = [](const JsonValue& value,
                  B& b) { b.rule.finite_only = is_second_word(value, "all", "finite"); },
       .write = [](const B& b) { return only_if(b.rule.finite_only, "finite"); }},
      {.name = "scale_layout",
       .read =
           [](const JsonValue& value, B& b) {
             b.rule.layout = static_cast<ScaleLayout>(value.choice(scale_layout_words));
           },
       .write =
           [](const B& b) {
             return only_if(b.rule.layout == ScaleLayout::tiled, scale_layout_words.back());
           }},
      {.name = "scale_padding", .read = read_scale_padding, .write = [](const B& b) {
         return only_if(b.rule.free_padding, "any");
       }}};
  return keys;
}

bool is_block_case(const JsonValue& entry) {
  for (const char* key : {"from", "to"}) {
    const JsonValue* name = entry.find(key);
    if (name != nullptr && find_block_format(name->text)) return true;
  }
  return false;
}

void read_block(const JsonValue& entry, Case& into) {
  if (as<CvtSubject>(into.subject) != nullptr)
    entry.at("subject").fail("no cvt form converts a whole block", R"(use a "body")");
  BlockKeys keys;
  read_keys(block_keys(), entry, keys);
  BlockRule& rule = into.rule.emplace<BlockRule>(keys.rule);
  Conversion lanes{.from = blocks::source(rule).format};
  lanes.steps[0].to = blocks::result(rule).format;
  Contract& contract = into.contract = dense_contract(lanes, rule.format.size);
  contract.scales = keys.tensor_scales;
  // This gives the call a word for the tensor's scale.
  if (contract.scales.count != 0) contract.adjustment.scaling = Scaling::multiply;
  if (takes_arrays(into.subject)) {
    fit_block_arrays(entry, rule, into);
  } else if (rule.layout == ScaleLayout::tiled) {
    entry.at("scale_layout").fail("only a kernel or a Python function has an array of scales");
  }
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    contract.lanes[lane].src_at = lane * blocks::source(rule).step;
    contract.lanes[lane].dst_at = lane * blocks::result(rule).step;
  }
  contract.src_words = blocks::src_size(rule);
  contract.dst_words = blocks::dst_size(rule);
}

}  // namespace convcheck
