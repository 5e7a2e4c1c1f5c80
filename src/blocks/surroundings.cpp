#include "blocks/surroundings.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "blocks/directed.hpp"
#include "inputs/classes.hpp"
#include "inputs/constants.hpp"
#include "judge/judge.hpp"

namespace convcheck::blocks {
namespace {

using BlockWords = std::array<u32, max_block_size + 2>;

// Zeros under the last tensor scale. `scale` is only for a block that is the source.
BlockWords empty_block(const Case& subject_case, u32 scale) {
  BlockWords words{};
  start_block(std::get<BlockRule>(subject_case.rule), words.data(), scale,
              tensor_scales(subject_case).back());
  return words;
}

u32 scale_of_one(const BlockRule& rule) {
  return convert(formats::f32, Step{rule.format.scale}, f32_one);
}

std::vector<u64> in_domain(const BlockRule& rule, std::vector<u64> codes) {
  std::erase_if(
      codes, [&](u64 code) { return rule.finite_only && !is_finite(source(rule).format, code); });
  return codes;
}

// Blocks whose values all have one sign, which no directed block does.
void add_one_signed_blocks(const Calls& directed, Calls& calls) {
  constexpr size_t most_blocks = 1 << 11;
  const Contract& contract = directed.contract();
  const u64 sign = sign_bit(contract.conversion.from);
  for (size_t draw = 0; draw < 2 * most_blocks; ++draw) {
    const u32* block = directed.operands(mix(draw / 2 + 1) % directed.size());
    calls.add_copy(block);
    for (int lane = 0; lane < contract.lane_count; ++lane)
      calls.set_last_lane(lane, (source_lane(contract, block, lane) & ~sign) | draw % 2 * sign);
  }
}

}  // namespace

Calls constant_blocks(const Case& subject_case) {
  const BlockRule& rule = std::get<BlockRule>(subject_case.rule);
  const Format& from = source(rule).format;
  std::vector<u64> values =
      in_domain(rule, subject_case.constants.empty() ? special_values(subject_case.contract)
                                                     : subject_case.constants);
  const BlockWords empty = empty_block(subject_case, scale_of_one(rule));
  Calls calls(subject_case.contract);
  // A large value hides the smaller ones of its block, so like sizes go together.
  const auto size_class = [&](u64 code) {
    const Exact<u64> value = decode(from, code);
    return value.nan || value.infinite ? 2 : value.exponent + value.leading_bit > 2 ? 1 : 0;
  };
  std::ranges::stable_sort(values, {}, size_class);
  for (size_t at = 0, lane = 0; at < values.size(); ++at, ++lane) {
    if (at == 0 || std::cmp_equal(lane, rule.format.size) ||
        size_class(values[at]) != size_class(values[at - 1])) {
      calls.add_copy(empty.data());
      lane = 0;
    }
    calls.set_last_lane(static_cast<int>(lane), values[at]);
  }
  if (calls.size() == 0) calls.add_copy(empty.data());
  return calls;
}

SurroundingCalls surrounding_blocks(const Case& subject_case, const Calls& directed) {
  const BlockRule& rule = std::get<BlockRule>(subject_case.rule);
  const Contract& contract = subject_case.contract;
  const std::vector<u64> values = in_domain(rule, class_representatives(contract, 0));
  const std::vector<u64> specials = in_domain(rule, special_values(contract));
  SurroundingCalls calls(contract);
  const BlockWords empty = empty_block(subject_case, scale_of_one(rule));
  calls.add(empty.data(), values, specials);
  if (!rule.quantises) {
    for (const u32 scale : {0U, scale_of_one(rule) + 1, scale_count(rule.format) - 2})
      calls.add(empty_block(subject_case, scale).data(), values, specials);
  }

  const Calls alike = directed.with_operands_of(empty.data());
  add_one_signed_blocks(alike, calls.patterns);
  // Each directed block holds many classes of boundary, so a few of them stand for all.
  constexpr size_t mixed_blocks = 64;
  calls.patterns.add_all(std::exchange(calls.classes, Calls(contract)));
  for (size_t draw = 1; draw <= mixed_blocks; ++draw)
    calls.classes.add_copy(alike.operands(mix(draw) % alike.size()));
  return calls;
}

}  // namespace convcheck::blocks
