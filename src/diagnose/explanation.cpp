#include "diagnose/explanation.hpp"

#include <algorithm>
#include <utility>

#include "diagnose/lanes.hpp"
#include "diagnose/words.hpp"

namespace convcheck {
namespace {

void adopt(Explanation& explanation, const Fit& fit) {
  std::ranges::fill(explanation.rule.variants, fit.variant);
  explanation.causes.insert(explanation.causes.end(), fit.causes.begin(), fit.causes.end());
  explanation.alternatives = fit.alternatives;
}

// `lanes` follow one fit, and the rest another.
void adopt_two(Explanation& explanation, LaneSet lanes, const Fit& theirs, const Fit& others,
               LaneSet all) {
  if (2 * lanes.count() > all.count())
    return adopt_two(explanation, all ^ lanes, others, theirs, all);
  explanation.second_lanes = lanes;
  explanation.rule.variants[0] = others.variant;
  explanation.rule.variants[1] = theirs.variant;
  for (size_t lane = 0; lane < all.count(); ++lane) {
    explanation.rule.lanes[lane].variant = lanes[lane] ? 1 : 0;
  }
  std::vector<Cause>& causes = explanation.causes;
  causes.push_back({DiagnosisKind::single_lane, "follows another rule in " + lanes_phrase(lanes)});
  const auto has = [](const Fit& fit, const Cause& cause) {
    return std::ranges::count(fit.causes, cause.behaviour, &Cause::behaviour) != 0;
  };
  for (const Cause& cause : others.causes) {
    causes.push_back(
        {cause.kind,
         cause.behaviour + (has(theirs, cause) ? "" : " in " + lanes_phrase(all ^ lanes))});
  }
  for (const Cause& cause : theirs.causes) {
    if (!has(others, cause))
      causes.push_back({cause.kind, cause.behaviour + " in " + lanes_phrase(lanes)});
  }
  explanation.alternatives = theirs.alternatives;
}

}  // namespace

std::optional<Explanation> full_explanation(const Evidence& evidence) {
  const Contract& contract = evidence.contract();
  const LaneSet all(low_bits(contract.lane_count));
  Explanation explanation{declared_rule(contract)};
  explanation.causes = fit_routing(evidence, explanation.rule);
  const LaneSet wrong = unexplained_by(explanation.rule, evidence).lanes;
  if (wrong.none()) return explanation;

  const std::optional<Fit> first = exact_fit(evidence, explanation.rule, first_lane(wrong));
  if (!first) return std::nullopt;
  Explanation uniform = explanation;
  adopt(uniform, *first);
  if (all.count() == 1) return uniform;
  const LaneSet left = unexplained_by(uniform.rule, evidence).lanes;
  if (wrong != all) {
    if ((left & wrong).any()) return std::nullopt;
    // Lanes that sign extension covers have few results of their own, and may fit either way.
    const bool covers = std::ranges::any_of(explanation.rule.lanes, &LaneRule::covering_signs);
    if (left.none() && covers) return uniform;
    adopt_two(explanation, wrong, *first, {declared_variant(contract)}, all);
    return explanation;
  }
  if (left.none()) return uniform;
  const std::optional<Fit> second = exact_fit(evidence, explanation.rule, first_lane(left));
  if (!second) return std::nullopt;
  adopt_two(explanation, left, *second, *first, all);
  if (unexplained_by(explanation.rule, evidence).count != 0) return std::nullopt;
  return explanation;
}

Explanation nearest_explanation(const Evidence& evidence, int lane) {
  Explanation explanation{declared_rule(evidence.contract())};
  explanation.causes = fit_routing(evidence, explanation.rule);
  adopt(explanation, nearest_fit(evidence, explanation.rule, lane));
  return explanation;
}

std::optional<Rule> with_gaps_closed(Rule rule, const Contract& declared) {
  bool has_gaps = false;
  for (Variant& variant : rule.variants) {
    has_gaps |= std::exchange(variant.contract.domain, {}).bounded;
    if (variant.contract.nan != NanRule::ignore || declared.nan == NanRule::ignore) continue;
    has_gaps = true;
    variant.contract.nan = declared.nan;
    variant.contract.nan_pattern = declared.nan_pattern;
  }
  return has_gaps ? std::optional(rule) : std::nullopt;
}

bool links_lanes(const Rule& rule, const Contract& declared) {
  for (int lane = 0; lane < declared.lane_count; ++lane) {
    if (rule.lanes[lane].source != lane || rule.lanes[lane].covering_signs != 0) return true;
  }
  return false;
}

Declaration declaration_of(const Explanation& explanation, const Contract& declared) {
  const Variant& variant = explanation.rule.variants[0];
  const std::span lanes(explanation.rule.lanes, declared.lane_count);
  Contract contract = variant.contract;
  if (contract.random != declared.random) return {declared};
  if (declared.domain.bounded) {
    if (contract.domain.bounded || contract.conversion.from != declared.conversion.from) {
      return {declared};
    }
    contract.domain = declared.domain;
  }
  if (variant.nan_keeps_sign) contract.nan = NanRule::ignore;
  contract.free_zero_sign |= variant.zero_loses_sign || variant.underflow_loses_sign;
  LaneSet sources;
  for (const LaneRule& lane : lanes) sources |= only_lane(lane.source);
  const bool is_permutation = sources.count() == lanes.size();
  for (int lane = 0; is_permutation && lane < declared.lane_count; ++lane) {
    contract.lanes[explanation.rule.lanes[lane].source].dst_at = declared.lanes[lane].dst_at;
  }
  return {contract, is_permutation && explanation.second_lanes.none() &&
                        std::ranges::none_of(lanes, &LaneRule::covering_signs)};
}

}  // namespace convcheck
