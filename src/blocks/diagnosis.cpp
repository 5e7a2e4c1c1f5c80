#include "blocks/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "harness/block_judge.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck::blocks {
namespace {

// A rule that the subject may really follow.
struct Theory {
  BlockRule rule;
  std::optional<Format> amax_via;
  bool swaps_pairs = false;
  u32 least_scale_acts_as = 0;  // For MX, whose least scale is subnormal in f32.
};

// One way to depart from the case.
struct Departure {
  DiagnosisKind kind;
  std::string text;
  std::string declare;
  std::function<void(Theory&)> apply;
};

// Each sort of block is explained by itself, since each takes its own path through a quantiser.
enum class Sort { numbers, zeros, with_nan, with_infinity };

Sort sort_of(const BlockRule& rule, const Trial& trial) {
  if (!rule.quantises) return Sort::numbers;
  BlockRule plain = rule;
  plain.nan = BlockNan::any;
  const u32 amax = amax_of(plain, trial.operands);
  if (amax == 0) return Sort::zeros;
  return amax < f32_infinity    ? Sort::numbers
         : amax == f32_infinity ? Sort::with_infinity
                                : Sort::with_nan;
}

bool explains(const Theory& theory, const u32* operands, const u32* dst) {
  const BlockRule& rule = theory.rule;
  std::array<u32, max_block_size + 2> swapped{};
  if (theory.swaps_pairs) {
    const u32*& elements = rule.quantises ? dst : operands;
    std::copy_n(elements, rule.quantises ? dst_size(rule) : operands_size(rule), swapped.begin());
    for (u32& word : std::span(swapped).first(element_words(rule)))
      word = (word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f);
    elements = swapped.data();
  }
  Verdict verdict = judge_block(rule, operands, dst);
  if (theory.least_scale_acts_as != 0 && scale_of(rule, operands, dst) == 0) {
    std::vector<u32> rescaled(dst, dst + dst_size(rule));
    rescaled.back() = theory.least_scale_acts_as;
    verdict.wrong_lanes = judge_block(rule, operands, rescaled.data()).wrong_lanes;
  }
  if (!theory.amax_via) return !verdict.is_wrong();
  const u32 amax = widen(*theory.amax_via,
                         convert(formats::f32, Step{*theory.amax_via}, amax_of(rule, operands)));
  return verdict.wrong_lanes == 0 &&
         allows(block_scale(rule, amax, tensor_scale_of(rule, operands)), rule.format.scale,
                scale_of(rule, operands, dst));
}

std::string key_text(std::string_view key, std::string_view value) {
  return fmt::format(R"("{}": "{}")", key, value);
}

// The trials of one sort, with the wrong ones first: they refute most theories at once.
class Inquiry {
 public:
  Inquiry(Sort sort, std::vector<const Trial*> trials) : sort_(sort), trials_(std::move(trials)) {
    std::stable_partition(trials_.begin(), trials_.end(), std::mem_fn(&Trial::is_wrong));
  }

  // Adds to the theory what explains these blocks, and says so.
  void settle(Theory& theory, std::vector<Diagnosis>& found) const {
    if (holds(theory)) return;
    const std::vector<Departure> all = departures(theory.rule);
    const auto attempt = [&](std::initializer_list<const Departure*> chosen) {
      Theory changed = theory;
      for (const Departure* one : chosen) one->apply(changed);
      if (!holds(changed)) return false;
      theory = changed;
      for (const Departure* one : chosen) {
        found.push_back(
            {one->kind,
             fmt::format(
                 "{}: it matches all {} directed blocks{}.{}", one->text, trials_.size(),
                 sort_text(),
                 one->declare.empty() ? "" : " If that is meant, declare " + one->declare + '.'),
             trials_.size(), one->declare});
      }
      return true;
    };
    for (const Departure& one : all) {
      if (attempt({&one})) return;
    }
    for (size_t second = 0; second < all.size(); ++second) {
      for (size_t first = 0; first < second; ++first) {
        if (attempt({&all[first], &all[second]})) return;
      }
    }
    found.push_back(described(theory));
  }

 private:
  bool holds(const Theory& theory) const {
    return std::ranges::all_of(
        trials_, [&](const Trial* trial) { return explains(theory, trial->operands, trial->dst); });
  }

  static u32 scale_given(const BlockRule& rule, const Trial* trial) {
    return scale_of(rule, trial->operands, trial->dst);
  }

  std::string_view sort_text() const {
    constexpr std::array texts{" of numbers", " of zeros", " with a NaN", " with an infinity"};
    return texts.at(static_cast<size_t>(sort_));
  }

  std::vector<Departure> departures(const BlockRule& rule) const {
    std::vector<Departure> all;
    if (sort_ == Sort::numbers) add_rule_departures(rule, all);
    if (sort_ == Sort::numbers && rule.quantises) add_scale_departures(rule, all);
    if (sort_ == Sort::with_nan) {
      const bool keeps = has_nan(rule.format.element);
      all.push_back(
          {DiagnosisKind::nan,
           fmt::format("The maximum drops NaN, as fmax does, so the scale is that of the other "
                       "values, and {}",
                       keeps ? "only its own element shows the NaN" : "the NaN becomes a number"),
           key_text("nan", keeps ? "element" : "ignore"),
           [](Theory& theory) { theory.rule.nan = BlockNan::element; }});
    }
    if (const u32 scale = scale_given(rule, trials_.front());
        sort_ == Sort::zeros && scale + 1 < scale_count(rule.format)) {
      all.push_back({DiagnosisKind::zero_block,
                     fmt::format("A block of zeros gets the stand-in scale {}{}",
                                 code_text(rule.format.scale, scale),
                                 scale > scale_count(rule.format) * 3 / 4
                                     ? ", as when an exponent below the least overflows its byte"
                                     : ""),
                     key_text("zero_scale", pattern_text(rule.format.scale, scale)),
                     [=](Theory& theory) { theory.rule.zero_scale = scale; }});
    }
    for (const Saturation mode : {Saturation::none, Saturation::finite, Saturation::keep_inf}) {
      if (rule.quantises && !has_nan(rule.format.element)) break;
      all.push_back({DiagnosisKind::saturation,
                     fmt::format("Its saturation is {}", saturation_name(mode)),
                     key_text("saturation", saturation_name(mode)),
                     [=](Theory& theory) { theory.rule.saturation = mode; }});
    }
    all.push_back({DiagnosisKind::zero_sign, "Zeros have the wrong sign",
                   key_text("zero_sign", "any"),
                   [](Theory& theory) { theory.rule.free_zero_sign = true; }});
    return all;
  }

  static void add_rule_departures(const BlockRule& rule, std::vector<Departure>& all) {
    for (const ScaleRule other : scale_rules_for(rule)) {
      all.push_back({DiagnosisKind::scale_rule,
                     fmt::format("It follows the scale rule {}", scale_rule_name(other)),
                     key_text("scale_rule", scale_rule_name(other)),
                     [=](Theory& theory) { theory.rule.scale_rule = other; }});
    }
    for (const std::string_view name : rounding_names()) {
      const Rounding mode = find_rounding(name).value_or(Rounding::stochastic);
      if (mode == Rounding::stochastic) continue;
      all.push_back({DiagnosisKind::rounding_mode, fmt::format("It rounds by {}", name),
                     key_text("round", name),
                     [=](Theory& theory) { theory.rule.rounding = mode; }});
    }
    if (rule.element_bits == 4) {
      all.push_back({DiagnosisKind::lane_order,
                     "The first element of each byte is in its high half", "",
                     [](Theory& theory) { theory.swaps_pairs = true; }});
    }
  }

  void add_scale_departures(const BlockRule& rule, std::vector<Departure>& all) const {
    for (const Format& via : {formats::bf16, formats::f16}) {
      all.push_back(
          {DiagnosisKind::amax_rounding,
           fmt::format("amax is rounded to {} before the scale is taken from it", format_name(via)),
           "", [=](Theory& theory) { theory.amax_via = via; }});
    }
    all.push_back({DiagnosisKind::subnormal_flush, "Subnormal inputs are flushed to zero",
                   R"("ftz": true)", [](Theory& theory) { theory.rule.flush = true; }});
    u32 least = scale_count(rule.format) - 2;
    for (const Trial* trial : trials_) least = smaller(least, scale_given(rule, trial));
    all.push_back(
        {DiagnosisKind::scale_rule,
         fmt::format("No scale is below {}", code_text(rule.format.scale, least)),
         key_text("min_scale", pattern_text(rule.format.scale, least)),
         [=](Theory& theory) { theory.rule.min_scale = theory.rule.zero_scale = least; }});
    for (const u32 stand_in : {1U, 127U}) {
      if (has_tensor_scale(rule.format)) break;
      all.push_back(
          {DiagnosisKind::scale_rule,
           fmt::format("Where it stores the least scale, 2^-127, it divides the elements by 2^{}",
                       static_cast<int>(stand_in) - 127),
           "", [=](Theory& theory) { theory.least_scale_acts_as = stand_in; }});
    }
    for (int ulps = 1; ulps <= 256 && takes_ulps(rule.scale_rule); ulps *= 2) {
      all.push_back({DiagnosisKind::scale_rule,
                     fmt::format("Its quotients are off by up to {} ulp, as under an approximate "
                                 "reciprocal or logarithm",
                                 ulps),
                     fmt::format(R"("approximate_ulps": {})", ulps),
                     [=](Theory& theory) { theory.rule.approximate_ulps = ulps; }});
    }
  }

  // Where no rule fits: what is wrong, and under which scales.
  Diagnosis described(const Theory& theory) const {
    const BlockRule& rule = theory.rule;
    size_t scales = 0;
    size_t lanes = 0;
    u32 least = ~0U;
    u32 most = 0;
    for (const Trial* trial : trials_) {
      if (explains(theory, trial->operands, trial->dst)) continue;
      const Verdict verdict = judge_block(rule, trial->operands, trial->dst);
      scales += verdict.wrong_scale ? 1 : 0;
      lanes += verdict.wrong_lanes != 0 ? 1 : 0;
      least = smaller(least, scale_given(rule, trial));
      most = larger(most, scale_given(rule, trial));
    }
    const Format& format = rule.format.scale;
    constexpr std::array kinds{DiagnosisKind::unknown, DiagnosisKind::zero_block,
                               DiagnosisKind::nan, DiagnosisKind::saturation};
    return {
        kinds.at(static_cast<size_t>(sort_)),
        fmt::format(
            "Of {} directed blocks{}, {} have a wrong scale and {} a wrong element, all under "
            "{}.{}",
            trials_.size(), sort_text(), scales, lanes,
            least == most ? "the scale " + code_text(format, least)
                          : fmt::format("scales from {} to {}", code_text(format, least),
                                        code_text(format, most)),
            sort_ == Sort::zeros && lanes != 0
                ? " A stand-in scale whose reciprocal overflows does that: 0 times infinity is NaN."
                : "")};
  }

  Sort sort_;
  std::vector<const Trial*> trials_;
};

}  // namespace

std::vector<Diagnosis> diagnose_blocks(const BlockRule& rule, std::span<const Trial> all,
                                       const std::vector<Finding>& findings) {
  const auto has = [&](FindingKind kind) {
    return std::ranges::count(findings, kind, &Finding::kind) != 0;
  };
  std::vector<Diagnosis> found;
  if (std::ranges::any_of(all, &Trial::is_wrong)) {
    std::map<Sort, std::vector<const Trial*>> sorted;
    for (const Trial& trial : all) sorted[sort_of(rule, trial)].push_back(&trial);
    Theory theory{rule};
    for (auto& [sort, trials] : sorted) {
      if (std::ranges::any_of(trials, &Trial::is_wrong))
        Inquiry(sort, std::move(trials)).settle(theory, found);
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
  }
  if (has(FindingKind::clobber)) {
    found.push_back(
        {DiagnosisKind::source_clobber, "It changes its source, as scaling in place does."});
  }
  return found;
}

}  // namespace convcheck::blocks
