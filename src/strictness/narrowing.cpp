#include "strictness/narrowing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cases/arch.hpp"
#include "harness/expectation.hpp"
#include "ledger/devices.hpp"
#include "report/explain.hpp"
#include "support/error.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

using Phrases = std::vector<std::string>;

std::string rule_change(const CaseEntry& old, const CaseEntry& now, std::string_view otherwise) {
  const std::string before = conversion_text(old);
  const std::string after = conversion_text(now);
  return before == after ? std::string(otherwise)
                         : fmt::format("it was {}, and is {}", before, after);
}

// An empty bound is the format's end. One that cannot be read counts as narrower.
bool is_further_in(const std::string& from, const std::string& old, const std::string& now,
                   Bound bound) try {
  if (now.empty() || now == old) return false;
  const std::optional<Format> format = find_format(from);
  if (old.empty() || !format) return true;
  const u64 before = rank(*format, parse_value(*format, old));
  const u64 after = rank(*format, parse_value(*format, now));
  return bound == Bound::lower ? after > before : after < before;
} catch (const InputError&) {
  return true;
}

bool allows_gpu(const std::vector<std::string>& needs, int capability) {
  return needs.empty() || std::ranges::any_of(needs, [&](const std::string& name) {
           const std::optional<Arch> arch = parse_arch(name);
           return arch && runs_on(*arch, capability);
         });
}

bool runs_on_fewer_gpus(const Strictness& old, const Strictness& now) {
  constexpr int oldest = 50;
  constexpr int newest = 999;
  for (int capability = oldest; capability <= newest && old.arch != now.arch; ++capability) {
    if (allows_gpu(old.arch, capability) && !allows_gpu(now.arch, capability)) return true;
  }
  return false;
}

void compare_arrays(const Strictness& old, const Strictness& now, Phrases& found) {
  if (old.arrays != now.arrays) {
    const auto name = [](const std::string& kind) { return kind.empty() ? "no array" : kind; };
    return found.push_back(fmt::format("it had a {} subject, and has a {} subject",
                                       name(old.arrays), name(now.arrays)));
  }
  const auto add = [&](bool is_narrower, std::string_view name, std::uint64_t Strictness::*member) {
    if (is_narrower)
      found.push_back(fmt::format("{} was {}, and is {}", name, old.*member, now.*member));
  };
  add(now.src_align > old.src_align, "src's align", &Strictness::src_align);
  add(now.dst_align > old.dst_align, "dst's align", &Strictness::dst_align);
  add(now.multiple_of == 0 || old.multiple_of % now.multiple_of != 0, "multiple_of",
      &Strictness::multiple_of);
  add(now.min_length > old.min_length, "min_length", &Strictness::min_length);
  add(now.large < old.large, "large", &Strictness::large);
}

void compare_strictness(const std::string& from, const Strictness& old, const Strictness& now,
                        Phrases& found) {
  constexpr size_t most_named = 4;
  if (const auto lost = only_in(old.checks, now.checks); !lost.empty()) {
    found.push_back("it no longer checks " + first_few(lost, most_named));
  }
  if (const auto waived = only_in(now.waives, old.waives); !waived.empty()) {
    found.push_back("it now leaves out " + first_few(waived, most_named));
  }
  if (is_further_in(from, old.min, now.min, Bound::lower)) {
    found.push_back("its domain now starts at " + lanes_text(from, {now.min}));
  }
  if (is_further_in(from, old.max, now.max, Bound::upper)) {
    found.push_back("its domain now ends at " + lanes_text(from, {now.max}));
  }
  if (now.approximate_ulps > old.approximate_ulps) {
    found.push_back(fmt::format("approximate_ulps was {}, and is {}", old.approximate_ulps,
                                now.approximate_ulps));
  }
  if (runs_on_fewer_gpus(old, now)) {
    found.push_back(fmt::format("its arch is now {}", fmt::join(now.arch, " or ")));
  }
  if (parse_release(now.min_toolkit) > parse_release(old.min_toolkit)) {
    found.push_back("its min_toolkit is now " + now.min_toolkit);
  }
  compare_arrays(old, now, found);
}

// Whether an edit that left `demands` alone could have narrowed a case that is now this strict.
bool can_be_narrowed(const Strictness& strictness) {
  const auto is_constant = [](const std::string& phrase) {
    return phrase.starts_with(constant_prefix);
  };
  return !strictness.arrays.empty() || !strictness.arch.empty() ||
         !strictness.min_toolkit.empty() || std::ranges::any_of(strictness.waives, is_constant);
}

// A ledger from convcheck 0.1.0 records no strictness, so only its digests can be compared.
void compare_digests(const CaseEntry& old, const CaseEntry& now, Phrases& found) {
  constexpr std::string_view doubt = ", and a ledger is too old to tell whether it is narrower";
  if (old.demands != now.demands) {
    found.push_back(rule_change(
        old, now, fmt::format("its layout, NaN rule, domain, emits or forbids changed{}", doubt)));
  } else if (old.digest != now.digest && (!now.strictness || can_be_narrowed(*now.strictness))) {
    found.push_back(fmt::format("it was edited{}", doubt));
  }
}

}  // namespace

std::vector<std::string_view> only_in(const std::vector<std::string>& these,
                                      const std::vector<std::string>& those) {
  std::set<std::string_view> left(these.begin(), these.end());
  for (const std::string& item : those) left.erase(item);
  return {left.begin(), left.end()};
}

std::vector<std::string> narrowings(const CaseEntry& old, const CaseEntry& now) {
  Phrases found;
  if (old.strictness && now.strictness) {
    const std::string& old_rule = old.strictness->rule.empty() ? old.demands : old.strictness->rule;
    const std::string& new_rule = now.strictness->rule.empty() ? now.demands : now.strictness->rule;
    if (old_rule != new_rule) found.push_back(rule_change(old, now, "its modes or layout changed"));
    compare_strictness(now.from, *old.strictness, *now.strictness, found);
  } else {
    compare_digests(old, now, found);
  }
  if (!only_in(old.witnesses, now.witnesses).empty()) found.emplace_back("a witness was removed");
  for (const DeviceKind kind : old.on) {
    if (!is_meant_for(now, kind)) found.push_back(fmt::format("it is no longer on {}", word(kind)));
  }
  return found;
}

}  // namespace convcheck
