#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "harness/block_judge.hpp"
#include "harness/operands.hpp"
#include "text/block_names.hpp"
#include "text/letters.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

constexpr auto block_only_keys = std::to_array<std::string_view>(
    {"scale_rule", "tensor_scales", "approximate_ulps", "min_scale", "zero_scale", "element_bits",
     "scale_layout", "scale_padding"});
constexpr auto keys_for_blocks_too = std::to_array<std::string_view>(
    {"id", "note", "from", "to", "round", "saturation", "ftz", "nan", "domain", "zero_sign",
     "witnesses", "constants", "on", "arch", "min_toolkit", "matrix", "known_failure", "subject"});

// None, what a tensor with an amax of 10 gets, and two others that are not powers of two.
constexpr std::array usual_tensor_scales{1.0F, 10.0F / (448 * 6), 0.3F, 77.0F};
constexpr int most_approximate_ulps = 1 << 12;

bool is_among(std::span<const std::string_view> keys, std::string_view key) {
  return std::ranges::find(keys, key) != keys.end();
}

bool is_second_word(const JsonValue& value, std::string_view first, std::string_view second) {
  return value.choice(std::array{first, second}) == 1;
}

u32 read_scale_code(const JsonValue& value, const BlockFormat& format) {
  const auto code = static_cast<u32>(read_value(value, format.scale));
  if (code >= scale_count(format) - 1) value.fail("a scale is a number that is not negative");
  return code;
}

void read_quantiser_key(const JsonValue& member, BlockRule& rule) {
  const std::string_view key = member.key;
  if (key == "ftz") {
    rule.flush = member.boolean();
  } else if (key == "approximate_ulps") {
    rule.approximate_ulps = static_cast<int>(member.integer(0, most_approximate_ulps));
  } else if (key == "min_scale") {
    rule.min_scale = read_scale_code(member, rule.format);
  } else if (key == "zero_scale") {
    rule.any_zero_scale = in_lower_case(member.text) == "any";
    if (!rule.any_zero_scale) rule.zero_scale = read_scale_code(member, rule.format);
  } else if (key == "scale_padding") {
    rule.free_padding = member.choice(scale_padding_words) == 1;
  } else {
    return;
  }
  if (!rule.quantises) member.fail_at_key(in_quotes(key) + " is only for the way into a block");
}

void read_block_key(const JsonValue& member, BlockRule& rule) {
  const std::string_view key = member.key;
  if (!is_among(block_only_keys, key) && !is_among(keys_for_blocks_too, key)) {
    member.fail_at_key(in_quotes(key) + " is not for block formats",
                       key == "scale" ? R"(use "scale_rule" or "tensor_scales")"
                                      : "remove it: a call converts one whole block");
  }
  if (key == "round" || key == "saturation" || key == "scale_rule") {
    const std::string& name = member.string();
    with_place(member, [&] { set_block_mode(rule, key, name); });
  } else if (key == "nan") {
    rule.nan = static_cast<BlockNan>(member.choice(block_nan_words));
    if (rule.nan == BlockNan::element && !(rule.quantises && has_nan(rule.format.element))) {
      member.fail("only a quantiser to fp8 can keep a NaN in its element",
                  R"(use "any" or "ignore")");
    }
  } else if (key == "domain") {
    rule.finite_only = is_second_word(member, "all", "finite");
  } else if (key == "zero_sign") {
    rule.free_zero_sign = is_second_word(member, "exact", "any");
  } else if (key == "scale_layout") {
    rule.layout = static_cast<ScaleLayout>(member.choice(scale_layout_words));
  } else {
    read_quantiser_key(member, rule);
  }
}

void read_tensor_scales(const JsonValue* stated, const BlockRule& rule, Contract& contract) {
  OperandValues& scales = contract.scales;
  if (stated != nullptr) {
    if (stated->one_or_many().empty() || stated->one_or_many().size() > max_operand_values) {
      stated->fail(fmt::format("list 1 to {} tensor scales", max_operand_values));
    }
    for (const JsonValue& item : stated->one_or_many()) {
      scales.words[scales.count++] =
          with_place(item, [&] { return parse_tensor_scale(rule, item.text); });
    }
  } else if (has_tensor_scale(rule.format)) {
    for (const float scale : usual_tensor_scales)
      scales.words[scales.count++] = std::bit_cast<u32>(scale);
  }
  if (scales.count != 0) contract.adjustment.scaling = Scaling::multiply;
}

void read_block_arrays(const JsonValue& entry, Case& into, BlockRule& rule) {
  read_arrays(entry, into);
  const Lane& second = into.contract.lanes[1];
  rule.element_bits = rule.quantises ? second.dst_at : second.src_at;
  ArrayRules& rules = into.subject.array.rules;
  rules.multiple_of = std::lcm(rules.multiple_of, static_cast<u64>(rule.format.size));
  const JsonValue& subject = entry.at("subject");
  if (rule.layout == ScaleLayout::tiled && !rules.has_rows) {
    subject.fail("tiled scales need a subject that takes rows",
                 into.subject.kind == SubjectKind::python ? R"(add "rows": true)"
                                                          : R"(put "rows" and "cols" in "args")");
  }
}

void lay_out_block(const JsonValue* stated_bits, BlockRule& rule, Case& into) {
  Contract& contract = into.contract;
  if (stated_bits != nullptr) {
    const int bits = width(rule.format.element);
    rule.element_bits = static_cast<int>(stated_bits->integer(bits, 8));
    if (rule.element_bits != bits && rule.element_bits != 8) {
      stated_bits->fail(fmt::format("elements lie {} or 8 bits apart", bits));
    }
  }
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    contract.lanes[lane].src_at = lane * blocks::source(rule).step;
    contract.lanes[lane].dst_at = lane * blocks::result(rule).step;
  }
  contract.src_words = blocks::src_size(rule);
  contract.dst_words = blocks::dst_size(rule);
  into.subject.array.rules.src_bits = 32 * blocks::source(rule).words;
  into.subject.array.rules.dst_bits = 32 * blocks::result(rule).words;
}

// One value stands for every lane. A short list is followed by zeros.
std::vector<u64> read_block_lanes(const JsonValue& list, const Format& format, size_t size) {
  if (list.kind != JsonValue::Kind::array) {
    std::vector<u64> alike(size, read_value(list, format));
    return alike;
  }
  if (list.items.empty() || list.items.size() > size) {
    list.fail(fmt::format("a block has {} values; those left out at its end are zeros", size));
  }
  std::vector<u64> codes(size);
  std::ranges::transform(list.items, codes.begin(),
                         [&](const JsonValue& item) { return read_value(item, format); });
  return codes;
}

void check_block_claim(const JsonValue& claim, const Allowed& allowed, const Format& format,
                       u64 code, bool free_zero_sign) {
  if (blocks::allows(allowed, format, static_cast<u32>(code), free_zero_sign)) return;
  claim.fail(fmt::format("the oracle gives {} ({}), not {}", pattern_text(format, allowed.code),
                         decimal_text(format, allowed.code), pattern_text(format, code)),
             R"(correct the witness, or the case's "scale_rule" or "round")");
}

void check_block_claims(const JsonValue& entry, const BlockRule& rule, const Witness& witness) {
  const u32 tensor = witness.operands.scale;
  u32 scale = witness.block_scale.value_or(0);
  if (rule.quantises) {
    u32 amax = 0;
    for (const u64 code : witness.in) amax = raise_amax(rule, amax, static_cast<u32>(code));
    const Allowed allowed = block_scale(rule, amax, tensor);
    scale = allowed.code;
    if (const JsonValue* claim = entry.find("block_scale")) {
      scale = static_cast<u32>(read_value(*claim, rule.format.scale));
      check_block_claim(*claim, allowed, rule.format.scale, scale, false);
    }
  }
  const JsonValue* out = entry.find("out");
  if (out == nullptr) return;
  const Format to = blocks::result(rule).format;
  const std::vector<u64> codes = read_block_lanes(*out, to, witness.in.size());
  for (size_t lane = 0; lane < codes.size(); ++lane) {
    check_block_claim(
        lane < out->items.size() ? out->items[lane] : *out,
        block_result(rule, block_factor(rule, scale, tensor), static_cast<u32>(witness.in[lane])),
        to, codes[lane], rule.free_zero_sign);
  }
}

Witness read_block_witness(const JsonValue& entry, const BlockRule& rule,
                           const Contract& contract) {
  entry.allow_keys({"in", "out", "block_scale", "scale", "note"});
  const Format from = blocks::source(rule).format;
  Witness witness{read_block_lanes(entry.at("in"), from, rule.format.size)};
  witness.operands = setting(contract, 0);
  if (const JsonValue* tensor = entry.find("scale")) {
    witness.operands.scale =
        with_place(*tensor, [&] { return parse_tensor_scale(rule, tensor->text); });
  }
  if (!rule.quantises) {
    witness.block_scale = static_cast<u32>(
        read_value(entry.at("block_scale", "give the block's scale"), rule.format.scale));
  }
  const auto is_number = [&](u64 code) { return is_finite(from, code); };
  if (rule.finite_only && (!std::ranges::all_of(witness.in, is_number) ||
                           is_nan(rule.format.scale, witness.block_scale.value_or(0)))) {
    entry.fail("the witness lies outside the case's domain");
  }
  check_block_claims(entry, rule, witness);
  return witness;
}

}  // namespace

BlockRule read_block_rule(const JsonValue& entry) {
  constexpr std::string_view help = "the other side of a block format is f32, f16 or bf16";
  const JsonValue& from = entry.at("from", help);
  const JsonValue& to = entry.at("to", help);
  BlockRule rule = with_place(find_block_format(to.text) ? from : to,
                              [&] { return usual_block_rule(from.text, to.text); });
  for (const JsonValue& member : entry.members()) read_block_key(member, rule);
  if (entry.find("zero_scale") == nullptr) rule.zero_scale = rule.min_scale;
  if (rule.approximate_ulps != 0 && !takes_ulps(rule.scale_rule)) {
    entry.at("approximate_ulps")
        .fail("this scale rule is exact, and has no quotient to be off",
              R"(use "scale_rule": "ceil_reciprocal")");
  }
  if (const JsonValue* padding = entry.find("scale_padding");
      padding != nullptr && rule.layout != ScaleLayout::tiled) {
    padding->fail_at_key("row-major scales have no padding", R"(add "scale_layout": "128x4")");
  }
  return rule;
}

bool is_block_case(const JsonValue& entry) {
  for (const char* key : {"from", "to"}) {
    const JsonValue* name = entry.find(key);
    if (name != nullptr && find_block_format(name->text)) return true;
  }
  return false;
}

void refuse_block_keys(const JsonValue& entry) {
  for (const JsonValue& member : entry.members()) {
    if (is_among(block_only_keys, member.key)) {
      member.fail_at_key(in_quotes(member.key) + " is for block formats, such as mxfp4");
    }
  }
}

void read_block(const JsonValue& entry, Case& into) {
  if (into.subject.kind == SubjectKind::ptx) {
    entry.at("subject").fail("no cvt form converts a whole block", R"(use a "body")");
  }
  BlockRule& rule = into.block.emplace(read_block_rule(entry));
  Conversion lanes{.from = blocks::source(rule).format};
  lanes.steps[0].to = blocks::result(rule).format;
  into.contract = dense_contract(lanes, rule.format.size);
  read_tensor_scales(entry.find("tensor_scales"), rule, into.contract);
  if (takes_arrays(into.subject)) {
    read_block_arrays(entry, into, rule);
  } else if (rule.layout == ScaleLayout::tiled) {
    entry.at("scale_layout").fail("only a kernel or a Python function has an array of scales");
  }
  lay_out_block(entry.find("element_bits"), rule, into);
  if (const JsonValue* list = entry.find("witnesses")) {
    for (const JsonValue& witness : list->one_or_many())
      into.witnesses.push_back(read_block_witness(witness, rule, into.contract));
  }
}

}  // namespace convcheck
