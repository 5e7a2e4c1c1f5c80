#include "report/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <unordered_map>

#include "ledger/devices.hpp"
#include "report/breakdown.hpp"
#include "report/escape.hpp"
#include "text/block_names.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

// A compiler's first line may only say which file included which.
std::string_view first_error_line(std::string_view text) {
  const size_t error = text.find("error");
  return first_line(error == std::string_view::npos ? text
                                                    : text.substr(text.rfind('\n', error) + 1));
}

std::string flipped_masks(const Finding& finding) {
  std::vector<std::string> masks;
  for (size_t i = 0; i < std::min(finding.want.size(), finding.got.size()); ++i) {
    const auto bits = [](const std::string& text) { return std::strtoull(text.c_str(), {}, 16); };
    masks.push_back(fmt::format("{:#0{}x}", bits(finding.want[i]) ^ bits(finding.got[i]),
                                finding.want[i].size()));
  }
  return fmt::format("{}", fmt::join(masks, ", "));
}

std::string finding_text(const CaseEntry& entry, const Finding& finding) {
  std::string text = finding_heading(finding);
  text += finding.message.empty() ? ":" : ": " + finding.message;
  if (!text.ends_with('\n')) text += '\n';
  const auto add = [&](std::string_view label, const std::string& values) {
    if (!values.empty()) text += fmt::format("  {:8}{}\n", label, values);
  };
  if (finding.kind == FindingKind::clobber) {
    add("before", lanes_text(entry.from, finding.want));
    add("after", lanes_text(entry.from, finding.got));
    add("flipped", flipped_masks(finding));
  } else {
    // A whole block is long enough as bare patterns, and its message has the decimals that matter.
    add("in", lanes_text(find_block_format(entry.to) ? entry.to : entry.from, finding.in));
    add("rbits", fmt::format("{}", fmt::join(finding.rbits, ", ")));
    add("want", lanes_text(entry.to, finding.want));
    add("got", lanes_text(entry.to, finding.got));
  }
  if (!finding.scale.empty()) add("scale", lanes_text("f32", {finding.scale}));
  if (!finding.block_scale.empty()) text += fmt::format("  block_scale {}\n", finding.block_scale);
  if (!finding.zero_point.empty()) text += fmt::format("  zero_point {}\n", finding.zero_point);
  return text;
}

std::string failure_summary(const Row& row) {
  std::vector<std::string> faults;
  for (const CountedKind& each : counted_kinds) {
    const std::uint64_t count = row.failures[each.kind];
    if (count == 0) continue;
    // An input is tried again in other arrays and beside other values, and may fail each time.
    faults.push_back(fmt::format("{} {} {} {}", count_text(count),
                                 count <= row.inputs ? "of" : "tries of",
                                 counted(row.inputs, "input"), each.phrase));
    const std::uint64_t directed = row.directed.failures[each.kind];
    if (each.kind == FindingKind::value && directed > count) {
      faults.back() += fmt::format(", as did {} of {}", count_text(directed),
                                   counted(row.directed.inputs, "directed input"));
    }
  }
  if (!faults.empty()) return fmt::format("{}", fmt::join(faults, "; "));
  if (row.findings.empty()) return "failed";
  const Finding& first = row.findings.front();
  return fmt::format("{}: {}", word(first.kind), shortened(first_error_line(first.message), 200));
}

}  // namespace

std::string count_text(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string first_few(const std::vector<std::string_view>& names, size_t limit) {
  if (names.size() <= limit) return fmt::format("{}", fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(names.data(), names.data() + limit, ", "),
                     count_text(names.size() - limit));
}

std::string decimal_of(const std::string& format, const std::string& pattern) {
  const std::optional<Format> found = find_format(format);
  try {
    return found ? decimal_text(*found, parse_value(*found, pattern)) : "";
  } catch (const InputError&) {
    return "";  // An overrun's guard words, say, are no values of the format.
  }
}

std::string lanes_text(const std::string& format, const std::vector<std::string>& patterns) {
  std::string text;
  for (const std::string& pattern : patterns) {
    const std::string decimal = decimal_of(format, pattern);
    text += (text.empty() ? "" : ", ") + pattern + (decimal.empty() ? "" : " (" + decimal + ")");
  }
  return text;
}

std::string coverage_text(const Row& row) {
  return fmt::format("{}, {}", counted(row.inputs, "input"), word(row.coverage));
}

std::string changed_sources(const CaseEntry& before, const CaseEntry& after) {
  if (before.sources.empty() || after.sources.empty()) return {};  // One of them did not run.
  std::vector<std::string_view> paths;
  for (const auto& [path, hash] : before.sources) {
    const auto now = after.sources.find(path);
    if (now == after.sources.end() || now->second != hash) paths.emplace_back(path);
  }
  for (const auto& [path, hash] : after.sources) {
    if (!before.sources.contains(path)) paths.emplace_back(path);
  }
  return first_few(paths, 3);
}

std::string conversion_text(const CaseEntry& entry) {
  return fmt::format("{} -> {}{}{}", entry.from, entry.to, entry.modes.empty() ? "" : " ",
                     entry.modes);
}

std::string environment_text(const DeviceEntry& device) {
  std::vector<std::string> facts;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) facts.push_back(std::string(label) + value);
  };
  add("", device.architecture);
  add("driver ", device.driver);
  add("toolkit ", device.toolkit);
  add("", device.compiler);
  add("unusable: ", device.unusable);
  return fmt::format("{}", fmt::join(facts, ", "));
}

std::string totals_text(const RowTotals& totals) {
  std::string text = fmt::format("{} pass, {} fail", count_text(totals[RowVerdict::pass]),
                                 count_text(totals[RowVerdict::failure]));
  if (const size_t known = totals[RowVerdict::known_failure]) {
    text += ", " + counted(known, "known failure");
  }
  if (const size_t unexpected = totals[RowVerdict::unexpected_pass]) {
    text +=
        fmt::format(", {} unexpected pass{}", count_text(unexpected), unexpected > 1 ? "es" : "");
  }
  text += fmt::format(", {} UNVERIFIED", count_text(totals[RowVerdict::unverified]));
  if (totals[RowVerdict::pass] == 0) return text;
  const size_t sampled = totals.sampled_passes();
  return fmt::format("{}; {} {} only sampled", text, count_text(sampled),
                     sampled == 1 ? "pass was" : "passes were");
}

std::string_view reason_meaning(Reason reason) {
  switch (reason) {
    case Reason::none: return "nothing ran";
    case Reason::no_device: return "the device is not there";
    case Reason::needs_arch: return "the subject needs another GPU architecture";
    case Reason::no_compiler: return "no compiler was found that can build the subject";
    case Reason::no_framework:
      return "Python or a framework is missing, or did not compile the subject";
    case Reason::no_subject: return "there is no stock routine for the conversion";
    case Reason::unsupported: return "what the subject should do is not known";
    case Reason::no_inputs: return "no input was left to run";
    case Reason::device_error:
      return "the device could not be started, ran out of memory, or is faulty";
    case Reason::no_scratch: return "the temporary folder is full, or cannot be written";
    case Reason::self_test_failed: return "the fault planted on the device was not found";
  }
  std::abort();
}

std::string row_summary(const Row& row) {
  switch (verdict_of(row)) {
    case RowVerdict::unverified:
      return fmt::format(
          "{}: {}", word(row.reason),
          row.message.empty() ? reason_meaning(row.reason) : first_line(row.message));
    case RowVerdict::pass: return coverage_text(row);
    case RowVerdict::unexpected_pass:
      return "passed, but is marked as a known failure; remove the mark";
    case RowVerdict::known_failure:
    case RowVerdict::failure: return failure_summary(row);
  }
  std::abort();
}

std::vector<const Finding*> shown_findings(const Row& row) {
  constexpr int shown_of_a_kind = 2;
  std::vector<const Finding*> shown;
  std::map<std::pair<FindingKind, bool>, int> seen;
  for (const Finding& finding : row.findings) {
    if (++seen[{finding.kind, finding.constant}] <= shown_of_a_kind) shown.push_back(&finding);
  }
  return shown;
}

std::string finding_heading(const Finding& finding) {
  std::string text(word(finding.kind));
  if (finding.in.size() > 1 && !finding.lanes.empty()) {
    text += fmt::format(" in lane{} {}", finding.lanes.size() > 1 ? "s" : "",
                        fmt::join(finding.lanes, ", "));
  }
  if (finding.constant) text += ", with the input as a compile-time constant";
  return text;
}

std::string operands_text(const Finding& finding) {
  std::vector<std::string> operands;
  if (!finding.scale.empty()) operands.push_back("scale " + lanes_text("f32", {finding.scale}));
  if (!finding.block_scale.empty()) operands.push_back("block_scale " + finding.block_scale);
  if (!finding.zero_point.empty()) operands.push_back("zero_point " + finding.zero_point);
  if (!finding.rbits.empty())
    operands.push_back(fmt::format("random bits {}", fmt::join(finding.rbits, " ")));
  return fmt::format("{}", fmt::join(operands, ", "));
}

std::string row_details(const CaseEntry& entry, const Row& row) {
  std::string text;
  if (!row.subject.empty() && row.subject != "body") text += "subject: " + row.subject + '\n';
  for (const auto& [name, version] : row.frameworks) {
    text +=
        fmt::format("{} {}{}", name, version, name == row.frameworks.rbegin()->first ? "\n" : ", ");
  }
  if (!row.message.empty()) text += row.message + '\n';
  for (const Finding* finding : shown_findings(row)) text += finding_text(entry, *finding);
  for (const Diagnosis& diagnosis : row.diagnosis) text += "diagnosis: " + diagnosis.text + '\n';
  text += breakdown_text(entry, row);
  if (!row.replay.empty()) text += "replay: " + row.replay + '\n';
  return text;
}

std::string row_name(const Row& row, const DeviceEntry& device) {
  return row.case_id + " on " + device_label(device);
}

std::string row_explanation(const CaseEntry& entry, const Row& row) {
  return fmt::format("{}\n{} at {}:{}\n{}", row_summary(row), conversion_text(entry), entry.file,
                     entry.line, row_details(entry, row));
}

std::string group_heading(const UnverifiedGroup& group) {
  return fmt::format("{}, {}: {}", device_label(*group.device), word(group.reason),
                     reason_meaning(group.reason));
}

std::vector<RowInContext> rows_with(const Ledger& ledger,
                                    std::initializer_list<RowVerdict> verdicts) {
  std::vector<RowInContext> found;
  std::unordered_map<std::string_view, const CaseEntry*> entries;
  for (const Row& row : ledger.results) {
    if (std::ranges::find(verdicts, verdict_of(row)) == verdicts.end()) continue;
    found.push_back({&row, nullptr, &device_of(ledger, row)});
    entries[row.case_id] = nullptr;
  }
  for (const CaseEntry& entry : ledger.cases) {
    if (const auto wanted = entries.find(entry.id); wanted != entries.end())
      wanted->second = &entry;
  }
  for (RowInContext& each : found) each.entry = entries[each.row->case_id];
  return found;
}

std::vector<UnverifiedGroup> unverified_groups(const Ledger& ledger) {
  std::map<std::pair<const DeviceEntry*, Reason>, UnverifiedGroup> by_cause;
  for (const Row& row : ledger.results) {
    if (is_verified(row)) continue;
    const DeviceEntry* device = &device_of(ledger, row);
    UnverifiedGroup& group =
        by_cause.try_emplace({device, row.reason}, UnverifiedGroup{device, row.reason})
            .first->second;
    group.cases.emplace_back(row.case_id);
    if (!row.message.empty()) group.messages.emplace_back(row.message);
  }
  std::vector<UnverifiedGroup> groups;
  for (auto& [cause, group] : by_cause) {
    std::ranges::sort(group.messages);
    group.messages.erase(std::unique(group.messages.begin(), group.messages.end()),
                         group.messages.end());
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace convcheck
