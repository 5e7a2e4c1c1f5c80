#include "diagnose/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "diagnose/words.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

struct Observation {
  LaneInput in;
  u64 got = 0;
};

using Observations = std::vector<Observation>;
// The edits that turn the declared variant into the subject's.
using EditSet = std::vector<const Edit*>;

// NaNs have rules of their own, so they stay out of the search.
struct LaneRecord {
  Observations numbers;
  Observations nans;
};

// One lane's observations, in an order in which neighbours lie far apart in value, so that a wrong
// variant soon meets a counterexample.
LaneRecord record_of(const Evidence& evidence, const Rule& rule, int lane) {
  const Format& from = evidence.contract().conversion.from;
  const int source = rule.lanes[lane].source;
  const size_t calls = evidence.size();
  size_t stride = calls * 5 / 8;
  while (std::gcd(stride, calls) != 1) ++stride;
  const bool repeats = width(from) <= 16 && takes_source_alone(evidence.contract());
  std::vector<std::optional<u64>> latest(repeats ? size_t{1} << width(from) : 0);
  LaneRecord record;
  for (size_t i = 0, call = 0; i < calls; ++i, call = (call + stride) % calls) {
    if (is_covered(rule, evidence, call, lane)) continue;
    const Observation seen{evidence.lane_input(call, source), evidence.output(call, lane)};
    if (repeats && std::exchange(latest[seen.in.code], seen.got) == seen.got) continue;
    (is_nan(from, seen.in.code) ? record.nans : record.numbers).push_back(seen);
  }
  return record;
}

bool gives(const Variant& variant, const Observation& seen) {
  return accepts(variant.contract, prediction(variant, seen.in), seen.got);
}

Observations not_given(const Variant& variant, std::span<const Observation> observations,
                       size_t most = SIZE_MAX) {
  Observations missed;
  for (size_t i = 0; i < observations.size() && missed.size() < most; ++i) {
    if (!gives(variant, observations[i])) missed.push_back(observations[i]);
  }
  return missed;
}

std::string instance(const Contract& contract, const Observations& observations) {
  const Format& from = contract.conversion.from;
  const Observation simplest = std::ranges::max(observations, {}, [&](const Observation& seen) {
    return std::pair(witness_key(decode(from, seen.in.code), 0, 0), ~seen.in.code);
  });
  return conversion_instance(contract, simplest.in.code, simplest.got);
}

// Sets the variant's NaN rule to the simplest one that the results for NaN inputs support.
Cause adopt_nan_rule(Variant& variant, const Observations& nans) {
  const Format& from = variant.contract.conversion.from;
  const Format& to = target(variant.contract.conversion);
  const auto holds = [&](NanRule rule, u64 pattern, bool keeps_sign) {
    variant.contract.nan = rule;
    variant.contract.nan_pattern = pattern;
    variant.nan_keeps_sign = keeps_sign;
    return not_given(variant, nans, 1).empty();
  };
  const u64 first = nans.front().got;
  if (holds(NanRule::pattern, first, false)) {
    return {DiagnosisKind::nan, fmt::format("gives {} for NaN", both_ways(to, first))};
  }
  const u64 magnitude = first & magnitude_mask(to);
  if (!is_integer(to) && !nan_replaces_negative_zero(from) &&
      holds(NanRule::pattern, magnitude, true)) {
    return {DiagnosisKind::nan,
            fmt::format("gives {} for NaN, with the NaN's sign", both_ways(to, magnitude))};
  }
  Observations numbers = nans;
  std::erase_if(numbers, [&](const Observation& seen) { return is_nan(to, seen.got); });
  holds(numbers.empty() ? NanRule::any : NanRule::ignore, 0, false);
  if (numbers.empty())
    return {DiagnosisKind::nan, "gives a NaN for NaN, which varies with the payload"};
  return {DiagnosisKind::nan, fmt::format("turns {} into numbers ({})",
                                          numbers.size() < nans.size() ? "some NaNs" : "NaNs",
                                          instance(variant.contract, numbers))};
}

// A variant with a step through a format that has no NaN demands nothing of NaNs. That does not
// count as explaining them.
bool explains_nans(const Variant& variant, const Variant& declared, const Observations& nans) {
  return std::ranges::all_of(nans, [&](const Observation& seen) {
    const auto demand = [&](const Variant& of) { return prediction(of, seen.in).demand; };
    return gives(variant, seen) &&
           (demand(variant) != Demand::nothing || demand(declared) == Demand::nothing);
  });
}

int rarity_of(const EditSet& edit_set) {
  return std::accumulate(edit_set.begin(), edit_set.end(), 0,
                         [](int sum, const Edit* edit) { return sum + edit->rarity; });
}

class Search {
 public:
  explicit Search(const Contract& contract)
      : declared_(declared_variant(contract)), groups_(edit_groups(contract)) {}

  const Variant& declared() const { return declared_; }

  // The smallest sets of edits that give every observation. With few observations, many edits would
  // fit by chance, so fewer are allowed.
  std::vector<EditSet> fitting_edit_sets(const Observations& observations) {
    const int most_edits = observations.size() < 200 ? 2 : 4;
    counterexamples_.clear();
    std::vector<EditSet> best;
    for (int edits = 0; edits <= most_edits && best.empty(); ++edits) {
      EditSet edit_set;
      extend(declared_, 0, edits, edit_set, [&](const Variant& variant) {
        const int lead = best.empty() ? 1 : rarity_of(best.front()) - rarity_of(edit_set);
        if (lead < 0 || !survives(variant, observations)) return;
        if (lead > 0) best.clear();
        best.push_back(edit_set);
      });
    }
    return best;
  }

  // Adds, one at a time, each edit that at least halves the results left unexplained.
  EditSet nearest_edit_set(const Observations& observations) const {
    constexpr size_t sample_size = 512;
    const auto spread = std::span(observations).first(std::min(observations.size(), sample_size));
    std::vector<const Edit*> chosen(groups_.size());
    EditSet edit_set;
    for (Observations missed = not_given(declared_, observations); !missed.empty();) {
      const auto sample = std::span(missed).first(std::min(missed.size(), sample_size));
      std::pair<size_t, int> least{sample.size() / 2 + 1, 0};
      std::vector<const Edit*> best;
      for (size_t group = 0; group < groups_.size(); ++group) {
        if (chosen[group] != nullptr) continue;
        std::vector<const Edit*> trial = chosen;
        for (const Edit& edit : groups_[group]) {
          trial[group] = &edit;
          const Variant variant = variant_of(trial);
          size_t left = not_given(variant, sample, least.first + 1).size();
          if (left <= least.first) left += not_given(variant, spread, least.first + 1).size();
          if (std::pair(left, edit.rarity) >= least) continue;
          least = {left, edit.rarity};
          best = trial;
        }
      }
      if (best.empty()) break;
      Observations still_missed = not_given(variant_of(best), observations);
      if (still_missed.size() > missed.size() / 2) break;
      missed = std::move(still_missed);
      edit_set = chosen = best;
    }
    std::erase(edit_set, nullptr);
    return edit_set;
  }

  Variant variant_of(const EditSet& edit_set) const {
    Variant variant = declared_;
    for (const Edit* edit : edit_set) {
      if (edit != nullptr) edit->apply(variant);
    }
    return variant;
  }

 private:
  template <class Visit>
  void extend(const Variant& so_far, size_t first_group, int edits, EditSet& edit_set,
              const Visit& visit) const {
    if (edits == 0) return visit(so_far);
    for (size_t group = first_group; group < groups_.size(); ++group) {
      for (const Edit& edit : groups_[group]) {
        Variant variant = so_far;
        if (!edit.apply(variant)) continue;
        edit_set.push_back(&edit);
        extend(variant, group + 1, edits - 1, edit_set, visit);
        edit_set.pop_back();
      }
    }
  }

  // What has refuted one variant refutes most, so it is tried first.
  bool survives(const Variant& variant, const Observations& observations) {
    const auto refutes = [&](const Observation& seen) { return !gives(variant, seen); };
    auto known = std::ranges::find_if(counterexamples_, refutes);
    if (known == counterexamples_.end()) {
      const auto found = std::ranges::find_if(observations, refutes);
      if (found == observations.end()) return true;
      known = counterexamples_.insert(known, *found);
    }
    std::rotate(counterexamples_.begin(), known, known + 1);
    return false;
  }

  Variant declared_;
  std::vector<std::vector<Edit>> groups_;
  Observations counterexamples_;
};

std::vector<Cause> causes_of(const EditSet& edit_set) {
  std::vector<Cause> causes;
  for (const Edit* edit : edit_set) causes.push_back(edit->cause);
  return causes;
}

// Among edit sets that fit the numbers equally well, prefers those that also give the results for
// NaNs.
Fit choose_fit(const Search& search, std::vector<EditSet> edit_sets, const Observations& nans) {
  const auto lacks_nan_rule = [&](const EditSet& edit_set) {
    return !explains_nans(search.variant_of(edit_set), search.declared(), nans);
  };
  const bool needs_nan_rule = std::ranges::all_of(edit_sets, lacks_nan_rule);
  if (!needs_nan_rule) std::erase_if(edit_sets, lacks_nan_rule);
  Fit fit{search.variant_of(edit_sets.front()), causes_of(edit_sets.front())};
  if (needs_nan_rule) fit.causes.push_back(adopt_nan_rule(fit.variant, nans));
  for (const EditSet& alternative : std::span(edit_sets).subspan(1)) {
    std::vector<std::string_view> behaviours;
    for (const Edit* edit : alternative) {
      if (std::ranges::count(edit_sets.front(), edit) == 0)
        behaviours.emplace_back(edit->cause.behaviour);
    }
    fit.alternatives.push_back(fmt::format("{}", fmt::join(behaviours, " and ")));
  }
  return fit;
}

// Much code is right within the target's range and follows no mode beyond it, as with x86's cast.
std::optional<Fit> fit_within_range(Search& search, const LaneRecord& record) {
  const Contract& contract = search.declared().contract;
  const ClassBounds bounds = class_bounds_of(contract);
  Observations inside;
  Observations beyond;
  for (const Observation& seen : record.numbers) {
    (is_beyond_range(bounds, seen.in.code) ? beyond : inside).push_back(seen);
  }
  if (beyond.empty() || inside.empty()) return std::nullopt;
  std::vector<EditSet> edit_sets = search.fitting_edit_sets(inside);
  if (edit_sets.empty()) return std::nullopt;
  Fit fit = choose_fit(search, std::move(edit_sets), record.nans);
  const Observations missed = not_given(fit.variant, beyond);
  const bool only_infinities = std::ranges::all_of(
      missed, [&](const Observation& seen) { return is_infinite(bounds.from, seen.in.code); });
  // A stray wrong result out there is no sign that overflow is its cause.
  if (missed.empty() || (!only_infinities && missed.size() < beyond.size() / 8) ||
      fit.variant.contract.conversion.from != bounds.from) {
    return std::nullopt;
  }
  fit.variant.contract.domain = bounds.range;
  fit.causes.push_back({DiagnosisKind::saturation,
                        fmt::format("follows no saturation mode for {} ({})",
                                    only_infinities ? "infinities" : "inputs out of range",
                                    instance(contract, missed))});
  return fit;
}

}  // namespace

std::optional<Fit> exact_fit(const Evidence& evidence, const Rule& rule, int lane) {
  const LaneRecord record = record_of(evidence, rule, lane);
  Search search(evidence.contract());
  std::vector<EditSet> edit_sets = search.fitting_edit_sets(record.numbers);
  if (edit_sets.empty()) return fit_within_range(search, record);
  return choose_fit(search, std::move(edit_sets), record.nans);
}

Fit nearest_fit(const Evidence& evidence, const Rule& rule, int lane) {
  const LaneRecord record = record_of(evidence, rule, lane);
  const Search search(evidence.contract());
  return choose_fit(search, {search.nearest_edit_set(record.numbers)}, record.nans);
}

std::optional<Fit> nan_behaviour(const Evidence& evidence, const Rule& rule, int lane) {
  const Observations nans = record_of(evidence, rule, lane).nans;
  if (nans.empty()) return std::nullopt;
  Variant variant = declared_variant(evidence.contract());
  const Cause cause = adopt_nan_rule(variant, nans);
  return Fit{variant, {cause}};
}

}  // namespace convcheck
