#include <fmt/core.h>

#include "harness/block_judge.hpp"
#include "harness/operands.hpp"
#include "keys/witnesses.hpp"
#include "text/block_names.hpp"

namespace convcheck {
namespace {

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

}  // namespace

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

}  // namespace convcheck
