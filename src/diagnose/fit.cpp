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
  Stimulus in;
  u64 got = 0;
};

using Observations = std::vector<Observation>;
using Account = std::vector<const Edit*>;

// NaNs have rules of their own, so they stay out of the search.
struct LaneRecord {
  Observations numbers;
  Observations nans;
};

// Neighbours in the lists lie far apart in value, so a wrong variant soon meets a counterexample.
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
    const Observation seen{evidence.stimulus(call, source), evidence.output(call, lane)};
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
  const Observation plainest = std::ranges::max(observations, {}, [&](const Observation& seen) {
    return std::pair(example_at(decode(from, seen.in.code), 0, 0), ~seen.in.code);
  });
  return conversion_instance(contract, plainest.in.code, plainest.got);
}

// Sets the variant's NaN rule to the plainest one that the NaN inputs bear out.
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

// A detour may leave unjudged a NaN that the case judges, and so explain nothing of it.
bool explains_nans(const Variant& variant, const Variant& declared, const Observations& nans) {
  return std::ranges::all_of(nans, [&](const Observation& seen) {
    const auto demand = [&](const Variant& of) { return prediction(of, seen.in).demand; };
    return gives(variant, seen) &&
           (demand(variant) != Demand::nothing || demand(declared) == Demand::nothing);
  });
}

int rarity_of(const Account& account) {
  return std::accumulate(account.begin(), account.end(), 0,
                         [](int sum, const Edit* edit) { return sum + edit->rarity; });
}

class Search {
 public:
  explicit Search(const Contract& contract)
      : declared_(declared_variant(contract)), groups_(edit_groups(contract)) {}

  const Variant& declared() const { return declared_; }

  // The simplest accounts that give every observation. Few observations bear only few edits.
  std::vector<Account> accounts_of(const Observations& observations) {
    const int most_edits = observations.size() < 200 ? 2 : 4;
    counterexamples_.clear();
    std::vector<Account> best;
    for (int edits = 0; edits <= most_edits && best.empty(); ++edits) {
      Account account;
      extend(declared_, 0, edits, account, [&](const Variant& variant) {
        const int lead = best.empty() ? 1 : rarity_of(best.front()) - rarity_of(account);
        if (lead < 0 || !survives(variant, observations)) return;
        if (lead > 0) best.clear();
        best.push_back(account);
      });
    }
    return best;
  }

  // Adds, one at a time, each edit that at least halves the results left unexplained.
  Account nearest_account(const Observations& observations) const {
    constexpr size_t sample_size = 512;
    const auto spread = std::span(observations).first(std::min(observations.size(), sample_size));
    std::vector<const Edit*> chosen(groups_.size());
    Account account;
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
      account = chosen = best;
    }
    std::erase(account, nullptr);
    return account;
  }

  Variant variant_of(const Account& account) const {
    Variant variant = declared_;
    for (const Edit* edit : account) {
      if (edit != nullptr) edit->apply(variant);
    }
    return variant;
  }

 private:
  template <class Visit>
  void extend(const Variant& so_far, size_t first_group, int edits, Account& account,
              const Visit& visit) const {
    if (edits == 0) return visit(so_far);
    for (size_t group = first_group; group < groups_.size(); ++group) {
      for (const Edit& edit : groups_[group]) {
        Variant variant = so_far;
        if (!edit.apply(variant)) continue;
        account.push_back(&edit);
        extend(variant, group + 1, edits - 1, account, visit);
        account.pop_back();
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

std::vector<Cause> causes_of(const Account& account) {
  std::vector<Cause> causes;
  for (const Edit* edit : account) causes.push_back(edit->cause);
  return causes;
}

// Of accounts that fit the numbers equally, those that also give the NaNs' results are simpler.
Fit choose_fit(const Search& search, std::vector<Account> accounts, const Observations& nans) {
  const auto lacks_nan_rule = [&](const Account& account) {
    return !explains_nans(search.variant_of(account), search.declared(), nans);
  };
  const bool needs_nan_rule = std::ranges::all_of(accounts, lacks_nan_rule);
  if (!needs_nan_rule) std::erase_if(accounts, lacks_nan_rule);
  Fit fit{search.variant_of(accounts.front()), causes_of(accounts.front())};
  if (needs_nan_rule) fit.causes.push_back(adopt_nan_rule(fit.variant, nans));
  for (const Account& rival : std::span(accounts).subspan(1)) {
    std::vector<std::string_view> deeds;
    for (const Edit* edit : rival) {
      if (std::ranges::count(accounts.front(), edit) == 0) deeds.emplace_back(edit->cause.deed);
    }
    fit.rivals.push_back(fmt::format("{}", fmt::join(deeds, " and ")));
  }
  return fit;
}

// Much code is right within the target's range and follows no mode beyond it, as with x86's cast.
std::optional<Fit> fit_within_range(Search& search, const LaneRecord& record) {
  const Contract& contract = search.declared().contract;
  const Landmarks marks = landmarks_of(contract);
  Observations inside;
  Observations beyond;
  for (const Observation& seen : record.numbers) {
    (is_beyond_range(marks, seen.in.code) ? beyond : inside).push_back(seen);
  }
  if (beyond.empty() || inside.empty()) return std::nullopt;
  std::vector<Account> accounts = search.accounts_of(inside);
  if (accounts.empty()) return std::nullopt;
  Fit fit = choose_fit(search, std::move(accounts), record.nans);
  const Observations missed = not_given(fit.variant, beyond);
  const bool only_infinities = std::ranges::all_of(
      missed, [&](const Observation& seen) { return is_infinite(marks.from, seen.in.code); });
  // A stray wrong result out there is no sign that overflow is its cause.
  if (missed.empty() || (!only_infinities && missed.size() < beyond.size() / 8) ||
      fit.variant.contract.conversion.from != marks.from) {
    return std::nullopt;
  }
  fit.variant.contract.domain = marks.range;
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
  std::vector<Account> accounts = search.accounts_of(record.numbers);
  if (accounts.empty()) return fit_within_range(search, record);
  return choose_fit(search, std::move(accounts), record.nans);
}

Fit nearest_fit(const Evidence& evidence, const Rule& rule, int lane) {
  const LaneRecord record = record_of(evidence, rule, lane);
  const Search search(evidence.contract());
  return choose_fit(search, {search.nearest_account(record.numbers)}, record.nans);
}

std::optional<Fit> nan_behaviour(const Evidence& evidence, const Rule& rule, int lane) {
  const Observations nans = record_of(evidence, rule, lane).nans;
  if (nans.empty()) return std::nullopt;
  Variant variant = declared_variant(evidence.contract());
  const Cause cause = adopt_nan_rule(variant, nans);
  return Fit{variant, {cause}};
}

}  // namespace convcheck
