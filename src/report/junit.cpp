#include <pugixml.hpp>
#include <sstream>

#include "ledger/devices.hpp"
#include "ledger/order.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"

namespace convcheck {
namespace {

void set_attribute(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = printable(value).c_str();
}

void set_counts(pugi::xml_node node, const RowTotals& totals, size_t errors) {
  using enum RowVerdict;
  node.append_attribute("tests") = totals.rows() + errors;
  node.append_attribute("failures") = totals[failure] + totals[unexpected_pass];
  node.append_attribute("errors") = errors;
  node.append_attribute("skipped") = totals[unverified] + totals[known_failure];
}

pugi::xml_node add_test(pugi::xml_node suite, std::string_view group, std::string_view name) {
  pugi::xml_node test = suite.append_child("testcase");
  set_attribute(test, "classname", group);
  set_attribute(test, "name", name);
  return test;
}

// Some readers show only the attribute, and others only the body.
void add_remark(pugi::xml_node test, const char* tag, std::string_view type,
                std::string_view text) {
  constexpr size_t longest_body = 20'000;
  pugi::xml_node remark = test.append_child(tag);
  set_attribute(remark, "type", type);
  set_attribute(remark, "message", text.substr(0, text.find('\n')));
  remark.text() = printable(shortened(text, longest_body)).c_str();
}

void add_row(pugi::xml_node suite, const CaseEntry& entry, const Row& row) {
  pugi::xml_node test = add_test(suite, row.device, row.case_id);
  set_attribute(test, "file", entry.file);
  test.append_attribute("line") = entry.line;
  const RowVerdict verdict = verdict_of(row);
  if (is_sampled_pass(row)) test.append_child("system-out").text() = coverage_text(row).c_str();
  if (verdict == RowVerdict::pass) return;
  const std::string text =
      verdict == RowVerdict::unverified ? row_summary(row) : row_explanation(entry, row);
  if (is_red(row)) {
    add_remark(test, "failure", word(verdict), text);
  } else {
    add_remark(test, "skipped", word(verdict), std::string(word(verdict)) + ": " + text);
  }
}

}  // namespace

std::string junit_report(const Ledger& ledger) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  set_attribute(root, "name", "convcheck");
  set_counts(root, totals_of(ledger), ledger.complete ? 0 : 1);
  const auto add_suite = [&](std::string_view name, const RowTotals& totals, size_t errors) {
    pugi::xml_node suite = root.append_child("testsuite");
    set_attribute(suite, "name", name);
    set_counts(suite, totals, errors);
    pugi::xml_node sampled = suite.append_child("properties").append_child("property");
    set_attribute(sampled, "name", "sampled_passes");
    sampled.append_attribute("value") = totals.sampled_passes();
    return suite;
  };

  const std::vector<RowTotals> totals = totals_by_device(ledger);
  std::vector<pugi::xml_node> suites;
  suites.reserve(totals.size());
  for (size_t i = 0; i < totals.size(); ++i) {
    suites.push_back(add_suite(device_label(ledger.devices[i]), totals[i], 0));
  }
  for (const auto& [entry, rows] : rows_by_case(ledger)) {
    for (const Row& row : rows) add_row(suites[device_index(ledger, row.device)], *entry, row);
  }
  if (!ledger.complete) {
    add_remark(add_test(add_suite("ledger", {}, 1), "ledger", "is complete"), "error", "incomplete",
               incomplete_notice);
  }
  std::ostringstream out;
  document.save(out, "  ");
  return std::move(out).str();
}

}  // namespace convcheck
