#include "report/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "ledger/devices.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

std::string red_rows_text(const Ledger& ledger, bool colour) {
  std::string text;
  for (const RowInContext& each :
       rows_with(ledger, {RowVerdict::failure, RowVerdict::unexpected_pass})) {
    const auto& [row, entry, device] = each;
    const bool failed = verdict_of(*row) == RowVerdict::failure;
    text += tinted(failed ? "FAIL" : "UNEXPECTED PASS", Tint::red, colour);
    text += log_lines(one_line(row_name(*row, *device)), " ");
    text += log_lines(row_explanation(*entry, *row), "  ");
    text += '\n';
  }
  return text;
}

std::string known_rows_text(const Ledger& ledger, bool colour) {
  std::string text;
  for (const RowInContext& each : rows_with(ledger, {RowVerdict::known_failure})) {
    text += tinted("known failure", Tint::yellow, colour);
    text += log_lines(fmt::format("{} on {}: {}", one_line(each.row->case_id),
                                  one_line(each.row->device), row_summary(*each.row)),
                      " ");
    for (const Diagnosis& diagnosis : each.row->diagnosis) text += log_lines(diagnosis.text, "  ");
  }
  return text.empty() ? text : text + '\n';
}

std::string absent_faults_text(const Ledger& ledger) {
  std::string text;
  for (const RowInContext& each : rows_with(ledger, {RowVerdict::pass})) {
    if (!each.row->lacks_known_fault) continue;
    text += log_lines(fmt::format("pass {} on {}: {}", one_line(each.row->case_id),
                                  one_line(each.row->device), one_line(each.row->message)));
  }
  return text.empty() ? text : text + '\n';
}

std::string unverified_text(const Ledger& ledger, bool colour) {
  constexpr size_t most_messages = 3;
  constexpr size_t small_group = 20;
  constexpr size_t first_of_large_group = 8;
  std::string text;
  for (const UnverifiedGroup& group : unverified_groups(ledger)) {
    text += tinted("UNVERIFIED", Tint::yellow, colour);
    text += log_lines(counted(group.cases.size(), "case") + " on " + one_line(group_heading(group)),
                      " ");
    for (size_t i = 0; i < std::min(group.messages.size(), most_messages); ++i) {
      text += log_lines(group.messages[i], "  ");
    }
    const size_t named = group.cases.size() <= small_group ? small_group : first_of_large_group;
    for (size_t i = 0; i < std::min(group.cases.size(), named); ++i) {
      text += log_lines(one_line(group.cases[i]), "  - ");
    }
    if (group.cases.size() > named) {
      text += fmt::format("  and {} more, named in the ledger\n",
                          count_text(group.cases.size() - named));
    }
    text += '\n';
  }
  return text;
}

}  // namespace

std::string text_report(const Ledger& ledger, bool colour) {
  return red_rows_text(ledger, colour) + known_rows_text(ledger, colour) +
         absent_faults_text(ledger) + unverified_text(ledger, colour) + totals_lines(ledger) +
         (ledger.complete ? "" : tinted(incomplete_notice, Tint::red, colour) + '\n');
}

std::string totals_lines(const Ledger& ledger) {
  std::string text;
  const std::vector<RowTotals> totals = totals_by_device(ledger);
  for (size_t i = 0; i < totals.size(); ++i) {
    text += log_lines(one_line(device_label(ledger.devices[i])) + ": " + totals_text(totals[i]));
  }
  return text;
}

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

std::string tinted(std::string_view text, Tint tint, bool colour) {
  return colour ? fmt::format("\x1b[1;{}m{}\x1b[0m", static_cast<int>(tint), text)
                : std::string(text);
}

}  // namespace convcheck
