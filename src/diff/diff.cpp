#include "diff/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "diff/pairing.hpp"
#include "ledger/order.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

// The distinct values among a merged ledger's runs.
template <class Get>
std::string across_parts(const Ledger& ledger, Get get) {
  std::set<std::string> values;
  for (const LedgerPart& part : ledger.parts) values.emplace(std::invoke(get, part));
  return fmt::format("{}", fmt::join(values, ", "));
}

using Versions = std::map<std::string, std::set<std::string>>;

Versions frameworks_on(const Ledger& ledger, const DeviceEntry& device) {
  Versions versions;
  for (const Row& row : ledger.results) {
    if (row.device != device.id) continue;
    for (const auto& [name, version] : row.frameworks) versions[name].insert(version);
  }
  return versions;
}

void compare_frameworks(const std::string& device, const Versions& before, const Versions& after,
                        std::vector<EnvironmentChange>& changes) {
  for (const auto& [name, old_versions] : before) {
    if (!after.contains(name)) continue;
    changes.push_back({device, name, fmt::format("{}", fmt::join(old_versions, ", ")),
                       fmt::format("{}", fmt::join(after.at(name), ", "))});
  }
}

std::vector<EnvironmentChange> environment_changes(const Ledger& before, const Ledger& after,
                                                   const std::vector<DevicePair>& pairs) {
  std::vector<EnvironmentChange> changes;
  for (const auto& [a, b, name] : pairs) {
    if (a == nullptr || b == nullptr) {
      changes.push_back(
          {name, "device", a != nullptr ? "present" : "", b != nullptr ? "present" : ""});
      continue;
    }
    changes.push_back({name, "model", a->model, b->model});
    changes.push_back({name, "architecture", a->architecture, b->architecture});
    changes.push_back({name, "driver", a->driver, b->driver});
    changes.push_back({name, "toolkit", a->toolkit, b->toolkit});
    changes.push_back({name, "compiler", a->compiler, b->compiler});
    changes.push_back({name, "unusable", a->unusable, b->unusable});
    changes.push_back({name, "load", std::string(word(a->load)), std::string(word(b->load))});
    compare_frameworks(name, frameworks_on(before, *a), frameworks_on(after, *b), changes);
  }
  const auto compare_runs = [&](const char* what, auto get) {
    changes.push_back({"", what, across_parts(before, get), across_parts(after, get)});
  };
  compare_runs("convcheck", &LedgerPart::tool);
  compare_runs("commit", &LedgerPart::commit);
  compare_runs("inputs", [](const LedgerPart& part) { return word(part.asked.inputs); });
  compare_runs("generator",
               [](const LedgerPart& part) { return std::to_string(part.asked.generator); });
  std::erase_if(changes, [](const EnvironmentChange& c) { return c.old_value == c.new_value; });
  return changes;
}

// The one of `after` that has the input of `old` and another output. Lanes, or a subject that is
// not deterministic, may give one input several outputs; any that is the same means no change.
template <class T, class Input, class Output>
const T* with_other_output(const T& old, const std::vector<T>& after, Input input,
                           Output T::*output) {
  const T* other = nullptr;
  for (const T& now : after) {
    if (input(now) != input(old)) continue;
    if (now.*output == old.*output) return nullptr;
    if (other == nullptr) other = &now;
  }
  return other;
}

std::vector<ChangedOutput> changed_outputs(const Row& before, const Row& after) {
  constexpr size_t most_examples = 3;
  const auto finding_input = [](const Finding& f) {
    return std::tie(f.kind, f.in, f.rbits, f.scale, f.zero_point, f.block_scale, f.constant);
  };
  const auto sample_input = [](const Sample& s) { return std::tie(s.in, s.constant); };
  std::vector<ChangedOutput> examples;
  for (const Finding& a : before.findings) {
    if (const Finding* b = with_other_output(a, after.findings, finding_input, &Finding::got)) {
      examples.push_back({a.in, a.got, b->got, a.constant, a.kind == FindingKind::clobber});
    }
  }
  for (const Sample& a : before.samples) {
    if (const Sample* b = with_other_output(a, after.samples, sample_input, &Sample::out)) {
      examples.push_back({{a.in}, {a.out}, {b->out}, a.constant});
    }
  }
  examples.resize(std::min(examples.size(), most_examples));
  return examples;
}

std::set<FindingKind> finding_kinds(const Row& row) {
  std::set<FindingKind> kinds;
  for (const Finding& finding : row.findings) kinds.insert(finding.kind);
  return kinds;
}

std::string state_text(const Row* row) {
  if (row == nullptr) return "no row";
  return fmt::format("{} ({})", word(verdict_of(*row)), row_summary(*row));
}

// One case on one pair of devices. Any pointer may be null, but not both rows.
struct RowComparison {
  const CaseEntry* old_case;
  const CaseEntry* new_case;
  const Row* before;
  const Row* after;
  bool same_generator;

  bool is_redefined() const {
    return old_case->digest != new_case->digest ||
           old_case->known_failures != new_case->known_failures;
  }

  std::optional<ChangeKind> between_equal_statuses() const {
    using enum ChangeKind;
    if (is_redefined()) return redefined;
    if (!is_verified(*after)) {
      return before->reason == after->reason ? std::nullopt : std::optional(different_reason);
    }
    if (!changed_outputs(*before, *after).empty()) return different_bits;
    const auto extent = [&](const Row& row) {
      return std::pair(row.coverage, same_generator ? row.inputs : 0);
    };
    if (extent(*after) != extent(*before)) {
      return extent(*after) < extent(*before) ? coverage_lost : coverage_gained;
    }
    const auto bits = [](const Row& row) {
      return std::tuple(row.digest, row.failures, finding_kinds(row));
    };
    // A digest is a sum over the inputs, so other inputs give another.
    if (same_generator && bits(*before) != bits(*after)) return different_bits;
    return verdict_of(*before) == verdict_of(*after) ? std::nullopt : std::optional(redefined);
  }

  std::optional<ChangeKind> kind() const {
    using enum ChangeKind;
    if (after == nullptr)
      return new_case == nullptr || !is_verified(*before) ? removed : coverage_lost;
    const RowVerdict now = verdict_of(*after);
    if (before == nullptr) return now == RowVerdict::failure ? newly_failing : added;
    const RowVerdict was = verdict_of(*before);
    if (now == RowVerdict::failure && was != now) return newly_failing;
    if (is_verified(*before) != is_verified(*after)) {
      return is_verified(*after) ? coverage_gained : coverage_lost;
    }
    if (is_verified(*after) && before->status != after->status) {
      return after->status == Status::pass ? fixed : newly_failing;
    }
    return between_equal_statuses();
  }

  std::string text() const {
    const std::string was = state_text(before);
    const std::string now = state_text(after);
    std::string text = was == now ? "still " + now : was + " -> " + now;
    if (old_case == nullptr || new_case == nullptr) return text;
    if (const std::string sources = changed_sources(*old_case, *new_case); !sources.empty()) {
      text += "; sources changed: " + sources;
    }
    if (is_redefined() && conversion_text(*old_case) != conversion_text(*new_case)) {
      text += fmt::format("; the case was {}, and is {}", conversion_text(*old_case),
                          conversion_text(*new_case));
    } else if (is_redefined()) {
      text += "; the case was edited";
    }
    return text;
  }
};

const Row* row_on(const CaseRows* each, const DeviceEntry* device) {
  if (each == nullptr || device == nullptr) return nullptr;
  const auto row = std::ranges::find(each->rows, device->id, &Row::device);
  return row == each->rows.end() ? nullptr : &*row;
}

}  // namespace

ExitCode LedgerDiff::exit_code() const {
  const auto is_added = [](const RowChange& change) { return change.kind == ChangeKind::added; };
  return std::ranges::all_of(rows, is_added) ? ExitCode::ok : ExitCode::failed;
}

LedgerDiff diff_ledgers(const Ledger& old_ledger, const Ledger& new_ledger) {
  const std::vector<DevicePair> pairs = pair_devices(old_ledger, new_ledger);
  LedgerDiff diff{.environment = environment_changes(old_ledger, new_ledger, pairs)};
  const auto compare_case = [&](const CaseRows* old_case, const CaseRows* new_case) {
    for (const DevicePair& pair : pairs) {
      const RowComparison rows{
          .old_case = old_case != nullptr ? old_case->entry : nullptr,
          .new_case = new_case != nullptr ? new_case->entry : nullptr,
          .before = row_on(old_case, pair.old_device),
          .after = row_on(new_case, pair.new_device),
          .same_generator = old_ledger.asked.generator == new_ledger.asked.generator};
      if (rows.before == nullptr && rows.after == nullptr) continue;
      const std::optional<ChangeKind> kind = rows.kind();
      if (!kind) continue;
      RowChange change{*kind,      rows.new_case != nullptr ? rows.new_case : rows.old_case,
                       pair.name,  rows.before,
                       rows.after, rows.text()};
      if (rows.before != nullptr && rows.after != nullptr &&
          std::tie(rows.old_case->from, rows.old_case->to) ==
              std::tie(rows.new_case->from, rows.new_case->to)) {
        change.examples = changed_outputs(*rows.before, *rows.after);
      }
      diff.rows.push_back(std::move(change));
    }
  };
  join_cases(rows_by_case(old_ledger), rows_by_case(new_ledger), compare_case);
  return diff;
}

}  // namespace convcheck
