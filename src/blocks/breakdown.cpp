#include "blocks/breakdown.hpp"

#include <algorithm>
#include <map>

namespace convcheck::blocks {
namespace {

// In values of the format. Zero if either is a NaN.
u64 distance(const Format& format, u32 want, u32 got) {
  if (is_nan(format, want) || is_nan(format, got)) return 0;
  return larger(rank(format, want), rank(format, got)) -
         smaller(rank(format, want), rank(format, got));
}

std::string_view class_of_element(const BlockRule& rule, const BlockFactor& shared, u32 in,
                                  u32 got) {
  const Format& from = source(rule).format;
  if (is_nan(from, in)) return "nan";
  if (!is_finite(from, in)) return "infinity";
  if ((in & magnitude_mask(from)) == 0) return "zero";
  const auto gives = [&](u32 code) { return block_result(rule, shared, code).code == got; };
  return rule.quantises && (gives(in - 1) || gives(in + 1)) ? "near_tie" : "ordinary";
}

class BlockCounter {
 public:
  BlockCounter(const BlockRule& rule, const Contract& contract, size_t blocks)
      : rule_(rule), contract_(contract) {
    breakdown_.inputs = blocks;
    breakdown_.lanes.resize(static_cast<size_t>(rule.format.size));
  }

  void add(const BlockResult& block) {
    const auto& [operands, dst, verdict] = block;
    const u32 tensor_scale = tensor_scale_of(rule_, operands);
    const u32 scale = scale_of(rule_, operands, dst);
    if (verdict.wrong_scale) {
      const u32 amax = amax_of(rule_, operands);
      count("scale",
            distance(rule_.format.scale, block_scale(rule_, amax, tensor_scale).code, scale),
            decode(formats::f32, amax),
            [&] { return scale_finding(rule_, contract_, block.operands, block.dst); });
    }
    const BlockFactor shared = block_factor(rule_, scale, tensor_scale);
    for (int lane = 0; lane < rule_.format.size; ++lane) {
      if ((verdict.wrong_lanes >> lane & 1) == 0) continue;
      const u32 in = lane_of(source(rule_), operands, lane);
      const u32 got = lane_of(result(rule_), dst, lane);
      ++breakdown_.lanes[lane];
      count(class_of_element(rule_, shared, in, got),
            distance(result(rule_).format, block_result(rule_, shared, in).code, got),
            decode(source(rule_).format, in),
            [&] { return lanes_finding(rule_, contract_, block.operands, block.dst, 1U << lane); });
    }
  }

  // The worst class comes first.
  Breakdown take() {
    std::vector<Class> all;
    all.reserve(classes_.size());
    for (auto& [name, one] : classes_) all.push_back(std::move(one));
    std::ranges::stable_sort(all, std::greater{}, &Class::worst_ulps);
    for (Class& one : all) breakdown_.classes.push_back(std::move(one.count));
    if (!binades_.empty()) breakdown_.lowest_exponent = binades_.begin()->first;
    for (const auto& [binade, count] : binades_) {
      breakdown_.exponents.resize(static_cast<size_t>(binade - breakdown_.lowest_exponent));
      breakdown_.exponents.push_back(count);
    }
    return std::move(breakdown_);
  }

 private:
  struct Class {
    ClassCount count;
    u64 worst_ulps = 0;
  };

  template <class MakeWitness>
  void count(std::string_view name, u64 ulps, const Exact<u32>& input, MakeWitness witness) {
    Class& own = classes_[name];
    if (own.count.count == 0 || ulps > own.worst_ulps)
      own = {{std::string(name), own.count.count, witness()}, ulps};
    ++own.count.count;
    breakdown_.worst_ulps = larger<u64>(breakdown_.worst_ulps, ulps);
    if (!input.nan && !input.infinite && input.significand != 0)
      ++binades_[input.exponent + input.leading_bit];
  }

  const BlockRule& rule_;
  const Contract& contract_;
  Breakdown breakdown_;
  std::map<std::string_view, Class> classes_;
  std::map<int, u64> binades_;
};

}  // namespace

Breakdown breakdown_of_blocks(const BlockRule& rule, const Contract& contract,
                              std::span<const BlockResult> results) {
  BlockCounter counter(rule, contract, results.size());
  for (const BlockResult& block : results) {
    if (block.is_wrong()) counter.add(block);
  }
  return counter.take();
}

}  // namespace convcheck::blocks
