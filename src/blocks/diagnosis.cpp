#include "blocks/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "harness/block_judge.hpp"
#include "keys/case_keys.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck::blocks {
namespace {

// A rule that the subject may really follow.
struct Hypothesis {
  BlockRule rule;
  std::optional<Format> amax_via;
  bool swaps_pairs = false;
  // For MX, whose least scale is subnormal in f32: the scale that divides elements in its place.
  u32 least_scale_acts_as = 0;
};

// One way in which a subject may differ from its case.
struct RuleChange {
  DiagnosisKind kind;
  std::string text;
  std::string declare;
  std::function<void(Hypothesis&)> apply;
};

// Each class is explained by itself, since each takes its own path through a quantiser.
enum class BlockClass { numbers, zeros, with_nan, with_infinity };

BlockClass class_of_block(const BlockRule& rule, const BlockResult& block) {
  if (!rule.quantises) return BlockClass::numbers;
  BlockRule plain = rule;
  plain.nan = BlockNan::any;
  const u32 amax = amax_of(plain, block.operands);
  if (amax == 0) return BlockClass::zeros;
  return amax < f32_infinity    ? BlockClass::numbers
         : amax == f32_infinity ? BlockClass::with_infinity
                                : BlockClass::with_nan;
}

bool explains(const Hypothesis& hypothesis, const u32* operands, const u32* dst) {
  const BlockRule& rule = hypothesis.rule;
  std::array<u32, max_block_size + 2> swapped{};
  if (hypothesis.swaps_pairs) {
    const u32*& elements = rule.quantises ? dst : operands;
    std::copy_n(elements, rule.quantises ? dst_size(rule) : operands_size(rule), swapped.begin());
    for (u32& word : std::span(swapped).first(element_words(rule)))
      word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    elements = swapped.data();
  }
  Verdict verdict = judge_block(rule, operands, dst);
  if (hypothesis.least_scale_acts_as != 0 && scale_of(rule, operands, dst) == 0) {
    std::vector<u32> rescaled(dst, dst + dst_size(rule));
    rescaled.back() = hypothesis.least_scale_acts_as;
    verdict.wrong_lanes = judge_block(rule, operands, rescaled.data()).wrong_lanes;
  }
  if (!hypothesis.amax_via) return !verdict.is_wrong();
  const u32 amax = widen(*hypothesis.amax_via, convert(formats::f32, Step{*hypothesis.amax_via},
                                                       amax_of(rule, operands)));
  return verdict.wrong_lanes == 0 &&
         allows(block_scale(rule, amax, tensor_scale_of(rule, operands)), rule.format.scale,
                scale_of(rule, operands, dst));
}

std::string key_text(std::string_view key, std::string_view value) {
  return fmt::format(R"("{}": "{}")", key, value);
}

// The keys of the nearest rule that a case can state.
std::string case_patch_for(BlockRule rule) {
  if (rule.quantises && !has_nan(rule.format.element)) {
    if (rule.nan == BlockNan::element) rule.nan = BlockNan::ignore;
    rule.saturation = Saturation::finite;
  }
  if (!takes_ulps(rule.scale_rule)) rule.approximate_ulps = 0;
  Case stated;
  stated.rule = rule;
  return spaced_json(demands_json(stated));
}

// Looks for the fewest changes to a hypothesis that explain all the blocks of one class.
class HypothesisSearch {
 public:
  // The wrong blocks go first, since they refute most hypotheses at once.
  HypothesisSearch(BlockClass block_class, std::vector<const BlockResult*> blocks, bool identifies)
      : class_(block_class), blocks_(std::move(blocks)), identifies_(identifies) {
    std::stable_partition(blocks_.begin(), blocks_.end(), std::mem_fn(&BlockResult::is_wrong));
  }

  // Makes those changes, and adds a diagnosis for each.
  void explain(Hypothesis& hypothesis, std::vector<Diagnosis>& found) const {
    if (count_unexplained(hypothesis, 1) == 0) return;
    const std::vector<RuleChange> all = possible_changes(hypothesis.rule);
    // A case given to `identify` may have stated none of its modes.
    const size_t most_changes = identifies_ ? 3 : 2;
    std::vector<const RuleChange*> chosen;
    for (size_t count = 1; count <= most_changes; ++count) {
      chosen.resize(count);
      if (!choose(all, count, hypothesis, chosen)) continue;
      for (const RuleChange* one : chosen) found.push_back(statement(*one));
      found.back().case_patch = case_patch_for(hypothesis.rule);
      return;
    }
    if (identifies_) approach(all, hypothesis);
    found.push_back(describe_unexplained(hypothesis));
    found.back().case_patch = case_patch_for(hypothesis.rule);
  }

 private:
  // Fills the first `count` places of `chosen` from `changes`, in every way, until the changed
  // hypothesis holds. Then keeps it.
  bool choose(std::span<const RuleChange> changes, size_t count, Hypothesis& hypothesis,
              std::vector<const RuleChange*>& chosen) const {
    if (count == 0) {
      Hypothesis changed = hypothesis;
      for (const RuleChange* one : chosen) one->apply(changed);
      if (count_unexplained(changed, 1) != 0) return false;
      hypothesis = changed;
      return true;
    }
    for (size_t last = 0; last < changes.size(); ++last) {
      chosen[count - 1] = &changes[last];
      if (choose(changes.first(last), count - 1, hypothesis, chosen)) return true;
    }
    return false;
  }

  // Where no rule fits: makes the best change for as long as that halves the unexplained blocks.
  void approach(std::span<const RuleChange> changes, Hypothesis& hypothesis) const {
    for (size_t left = count_unexplained(hypothesis);;) {
      std::optional<Hypothesis> best;
      size_t least = left / 2 + 1;
      for (const RuleChange& change : changes) {
        Hypothesis changed = hypothesis;
        change.apply(changed);
        const size_t count = count_unexplained(changed, least);
        // A change that explains all the rest is left for the next run to find and report.
        if (count == 0 || count >= least) continue;
        least = count;
        best = changed;
      }
      if (!best) return;
      hypothesis = *best;
      left = least;
    }
  }

  size_t count_unexplained(const Hypothesis& hypothesis, size_t most = SIZE_MAX) const {
    size_t count = 0;
    for (size_t i = 0; i < blocks_.size() && count < most; ++i)
      count += explains(hypothesis, blocks_[i]->operands, blocks_[i]->dst) ? 0 : 1;
    return count;
  }

  Diagnosis statement(const RuleChange& change) const {
    const std::string advice =
        change.declare.empty() ? "" : " If that is meant, declare " + change.declare + '.';
    return {.kind = change.kind,
            .text = fmt::format("{}: it matches all {} directed blocks{}.{}", change.text,
                                blocks_.size(), class_text(), advice),
            .matched = blocks_.size(),
            .declare = change.declare,
            .cause = change.text};
  }

  static u32 scale_given(const BlockRule& rule, const BlockResult* block) {
    return scale_of(rule, block->operands, block->dst);
  }

  std::string_view class_text() const {
    constexpr std::array texts{" of numbers", " of zeros", " with a NaN", " with an infinity"};
    return texts.at(static_cast<size_t>(class_));
  }

  std::vector<RuleChange> possible_changes(const BlockRule& rule) const {
    std::vector<RuleChange> all;
    if (class_ == BlockClass::numbers) add_mode_changes(rule, all);
    if (class_ == BlockClass::numbers && rule.quantises) add_scale_changes(rule, all);
    if (class_ == BlockClass::numbers && identifies_) add_format_changes(rule, all);
    if (class_ == BlockClass::with_nan) {
      const bool keeps = has_nan(rule.format.element);
      all.push_back(
          {DiagnosisKind::nan,
           fmt::format("The maximum drops NaN, as fmax does, so the scale is that of the other "
                       "values, and {}",
                       keeps ? "only its own element shows the NaN" : "the NaN becomes a number"),
           key_text("nan", keeps ? "element" : "ignore"),
           [](Hypothesis& hypothesis) { hypothesis.rule.nan = BlockNan::element; }});
    }
    if (const u32 scale = scale_given(rule, blocks_.front());
        class_ == BlockClass::zeros && scale + 1 < scale_count(rule.format)) {
      all.push_back({DiagnosisKind::zero_block,
                     fmt::format("A block of zeros gets the stand-in scale {}{}",
                                 both_ways(rule.format.scale, scale),
                                 scale > scale_count(rule.format) * 3 / 4
                                     ? ", as when an exponent below the least overflows its byte"
                                     : ""),
                     key_text("zero_scale", pattern_text(rule.format.scale, scale)),
                     [=](Hypothesis& hypothesis) { hypothesis.rule.zero_scale = scale; }});
    }
    for (const Saturation mode : {Saturation::none, Saturation::finite, Saturation::keep_inf}) {
      if (rule.quantises && !has_nan(rule.format.element)) break;
      all.push_back({DiagnosisKind::saturation,
                     fmt::format("Its saturation is {}", saturation_name(mode)),
                     key_text("saturation", saturation_name(mode)),
                     [=](Hypothesis& hypothesis) { hypothesis.rule.saturation = mode; }});
    }
    all.push_back({DiagnosisKind::zero_sign, "Zeros have the wrong sign",
                   key_text("zero_sign", "any"),
                   [](Hypothesis& hypothesis) { hypothesis.rule.free_zero_sign = true; }});
    return all;
  }

  static void add_mode_changes(const BlockRule& rule, std::vector<RuleChange>& all) {
    for (const ScaleRule other : scale_rules_for(rule)) {
      all.push_back({DiagnosisKind::scale_rule,
                     fmt::format("It follows the scale rule {}", scale_rule_name(other)),
                     key_text("scale_rule", scale_rule_name(other)),
                     [=](Hypothesis& hypothesis) { hypothesis.rule.scale_rule = other; }});
    }
    for (const std::string_view name : rounding_names()) {
      const Rounding mode = find_rounding(name).value_or(Rounding::stochastic);
      if (mode == Rounding::stochastic) continue;
      all.push_back({DiagnosisKind::rounding_mode, fmt::format("It rounds by {}", name),
                     key_text("round", name),
                     [=](Hypothesis& hypothesis) { hypothesis.rule.rounding = mode; }});
    }
    if (rule.element_bits == 4) {
      all.push_back({DiagnosisKind::lane_order,
                     "The first element of each byte is in its high half", "",
                     [](Hypothesis& hypothesis) { hypothesis.swaps_pairs = true; }});
    }
  }

  // The formats whose blocks lie in memory as this one's do.
  static void add_format_changes(const BlockRule& rule, std::vector<RuleChange>& all) {
    for (const std::string_view name : all_format_names()) {
      const std::optional<BlockFormat> other = find_block_format(name);
      if (!other || other->size != rule.format.size || other->scale != rule.format.scale ||
          width(other->element) != width(rule.format.element)) {
        continue;
      }
      all.push_back(
          {DiagnosisKind::unknown, fmt::format("Its blocks are {}", name),
           key_text(rule.quantises ? "to" : "from", name),
           [format = *other](Hypothesis& hypothesis) { hypothesis.rule.format = format; }});
    }
  }

  void add_scale_changes(const BlockRule& rule, std::vector<RuleChange>& all) const {
    for (const Format& via : {formats::bf16, formats::f16}) {
      all.push_back(
          {DiagnosisKind::amax_rounding,
           fmt::format("amax is rounded to {} before the scale is taken from it", format_name(via)),
           "", [=](Hypothesis& hypothesis) { hypothesis.amax_via = via; }});
    }
    all.push_back({DiagnosisKind::subnormal_flush, "Subnormal inputs are flushed to zero",
                   R"("ftz": true)", [](Hypothesis& hypothesis) { hypothesis.rule.flush = true; }});
    u32 least = scale_count(rule.format) - 2;
    for (const BlockResult* block : blocks_) least = smaller(least, scale_given(rule, block));
    all.push_back({DiagnosisKind::scale_rule,
                   fmt::format("No scale is below {}", both_ways(rule.format.scale, least)),
                   key_text("min_scale", pattern_text(rule.format.scale, least)),
                   [=](Hypothesis& hypothesis) {
                     hypothesis.rule.min_scale = hypothesis.rule.zero_scale = least;
                   }});
    for (const u32 stand_in : {1U, 127U}) {
      if (has_tensor_scale(rule.format)) break;
      all.push_back(
          {DiagnosisKind::scale_rule,
           fmt::format("Where it stores the least scale, 2^-127, it divides the elements by 2^{}",
                       static_cast<int>(stand_in) - 127),
           "", [=](Hypothesis& hypothesis) { hypothesis.least_scale_acts_as = stand_in; }});
    }
    for (int ulps = 1; ulps <= 256 && (identifies_ || takes_ulps(rule.scale_rule)); ulps *= 2) {
      all.push_back({DiagnosisKind::scale_rule,
                     fmt::format("Its quotients are off by up to {} ulp, as under an approximate "
                                 "reciprocal or logarithm",
                                 ulps),
                     fmt::format(R"("approximate_ulps": {})", ulps),
                     [=](Hypothesis& hypothesis) { hypothesis.rule.approximate_ulps = ulps; }});
    }
  }

  // Where no rule fits: what is wrong, and under which scales.
  Diagnosis describe_unexplained(const Hypothesis& hypothesis) const {
    const BlockRule& rule = hypothesis.rule;
    size_t scales = 0;
    size_t lanes = 0;
    u32 least = ~0U;
    u32 most = 0;
    for (const BlockResult* block : blocks_) {
      if (explains(hypothesis, block->operands, block->dst)) continue;
      const Verdict verdict = judge_block(rule, block->operands, block->dst);
      scales += verdict.wrong_scale ? 1 : 0;
      lanes += verdict.wrong_lanes != 0 ? 1 : 0;
      least = smaller(least, scale_given(rule, block));
      most = larger(most, scale_given(rule, block));
    }
    const Format& format = rule.format.scale;
    constexpr std::array kinds{DiagnosisKind::unknown, DiagnosisKind::zero_block,
                               DiagnosisKind::nan, DiagnosisKind::saturation};
    return {
        kinds.at(static_cast<size_t>(class_)),
        fmt::format(
            "Of {} directed blocks{}, {} have a wrong scale and {} a wrong element, all under "
            "{}.{}",
            blocks_.size(), class_text(), scales, lanes,
            least == most ? "the scale " + both_ways(format, least)
                          : fmt::format("scales from {} to {}", both_ways(format, least),
                                        both_ways(format, most)),
            class_ == BlockClass::zeros && lanes != 0
                ? " A stand-in scale whose reciprocal overflows does that: 0 times infinity is NaN."
                : "")};
  }

  BlockClass class_;
  std::vector<const BlockResult*> blocks_;
  bool identifies_;
};

}  // namespace

std::vector<Diagnosis> diagnose_blocks(const BlockRule& rule, std::span<const BlockResult> all,
                                       const std::vector<Finding>& findings, bool identifies) {
  const auto has = [&](FindingKind kind) {
    return std::ranges::count(findings, kind, &Finding::kind) != 0;
  };
  std::vector<Diagnosis> found;
  Hypothesis hypothesis{rule};
  if (std::ranges::any_of(all, &BlockResult::is_wrong)) {
    std::map<BlockClass, std::vector<const BlockResult*>> by_class;
    for (const BlockResult& block : all) by_class[class_of_block(rule, block)].push_back(&block);
    for (auto& [block_class, blocks] : by_class) {
      if (std::ranges::any_of(blocks, &BlockResult::is_wrong))
        HypothesisSearch(block_class, std::move(blocks), identifies).explain(hypothesis, found);
    }
  } else if (has(FindingKind::value)) {
    found.push_back({DiagnosisKind::unknown,
                     "Every directed block is right: the fault needs rarer values, or another "
                     "shape of array."});
  }
  if (has(FindingKind::padding)) {
    const std::string declare = key_text("scale_padding", "any");
    found.push_back({DiagnosisKind::scale_padding,
                     "The padding of the tiled scales is not set to zero. A matrix product reads "
                     "it, and one NaN there spoils the result. If the caller clears it, declare " +
                         declare + '.',
                     0, declare});
    hypothesis.rule.free_padding = true;
    found.back().case_patch = case_patch_for(hypothesis.rule);
  }
  if (has(FindingKind::clobber)) {
    found.push_back(
        {DiagnosisKind::source_clobber, "It changes its source, as scaling in place does."});
  }
  return found;
}

}  // namespace convcheck::blocks
