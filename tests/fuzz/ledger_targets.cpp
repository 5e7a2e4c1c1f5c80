#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <pugixml.hpp>

#include "case_files/load.hpp"
#include "diff/diff.hpp"
#include "gate/gate.hpp"
#include "ledger/io.hpp"
#include "ledger/merge.hpp"
#include "report/documents.hpp"
#include "report/text.hpp"
#include "strictness/record.hpp"
#include "support/files.hpp"
#include "support/json_document.hpp"
#include "targets.hpp"

namespace convcheck::fuzz {
namespace {

const Ledger& stored_ledger() {
  static const Ledger stored =
      merge_ledgers({read_ledger(CONVCHECK_SOURCE_DIR "/tests/fixtures/ledger-v1.json")});
  return stored;
}

// The C library judges the encoding, since the product does not use it for that.
bool decodes(const std::string& text) {
  static const bool has_utf8 = std::setlocale(LC_CTYPE, "C.UTF-8") != nullptr;
  require(has_utf8, "the C.UTF-8 locale exists");
  return std::mbstowcs(nullptr, text.c_str(), 0) <= text.size();
}

void require_plain_text(const std::string& document) {
  require(decodes(document), "output is UTF-8");
  bool has_control = false;
  for (const unsigned char byte : document)
    has_control |= byte < ' ' && byte != '\n' && byte != '\t';
  require(!has_control, "output has no control characters");
}

void check_reports(const Ledger& ledger) {
  const std::string junit = junit_report(ledger);
  const std::string html = html_report(ledger);
  for (const std::string& document :
       {text_report(ledger, false), markdown_report(ledger), junit, html}) {
    require_plain_text(document);
  }
  require(pugi::xml_document().load_string(junit.c_str()), "JUnit is well-formed");
  require(html.find("<script") == html.rfind("<script"), "a ledger adds no script to the page");
}

void check_diff(const Ledger& ledger) {
  const LedgerDiff none = diff_ledgers(ledger, ledger);
  require(none.rows.empty() && none.environment.empty(), "a ledger does not differ from itself");
  const LedgerDiff diff = diff_ledgers(stored_ledger(), ledger);
  require_plain_text(diff_text(diff) + diff_markdown(diff));
  require(JsonDocument("diff", diff_json(diff)).root().at("rows").items.size() == diff.rows.size(),
          "the JSON diff has every row");
}

// Restated from the manual, without the product's own verdicts.
void check_green_is_earned(const Ledger& ledger) {
  require(ledger.complete, "a green ledger is complete");
  bool any_ran = false;
  for (const Row& row : ledger.results) {
    require(row.status != Status::fail || row.known, "a green ledger has no new failure");
    require(row.status != Status::pass ||
                (row.failures[FindingKind::value] == 0 && row.findings.empty()),
            "a green ledger has no pass with a wrong value");
    any_ran |= row.status != Status::unverified;
  }
  require(any_ran, "a green ledger verified something");
}

std::string gate_output(const Ledger& merged, const GateOptions& options) {
  const GateDecision decision = decide_gate(merged, options);
  if (decision.exit_code() == ExitCode::ok) check_green_is_earned(merged);
  std::string text = gate_text(merged, decision, false) + gate_markdown(merged, decision);
  require_plain_text(text);
  return text;
}

const PresentCases& present_cases() {
  static const PresentCases present = [] {
    const std::vector<Case> cases = load_embedded_cases("cases/founding.json");
    return PresentCases{cases, record_cases(cases)};
  }();
  return present;
}

std::string written(const Ledger& ledger) {
  write_ledger(ledger, "written.json");
  return read_file("written.json");
}

}  // namespace

void ledger_file(std::string_view input) {
  const auto ledger = accepted([&] { return read_ledger(saved(input)); });
  if (!ledger) return;
  require(decodes(std::string(input)), "an accepted ledger is UTF-8");
  const std::string text = written(*ledger);
  require_equal(text, written(read_ledger(saved(text))), "a written ledger reads back");

  const Ledger merged = merge_ledgers({*ledger});
  const Ledger again = merge_ledgers({read_ledger(saved(written(merged)))});
  require_equal(gate_output(merged, {}), gate_output(again, {}), "merging changes no decision");
  gate_output(merge_ledgers({*ledger, stored_ledger()}), {.baseline = merged});
  gate_output(merged, {.baseline = stored_ledger(), .cases = present_cases()});
  check_reports(merged);
  check_diff(merged);
}

// The stored ledger has a new failure, which no policy may forgive.
void policy_file(std::string_view input) {
  const auto policy = accepted([&] { return load_policy(saved(input)); });
  if (policy) gate_output(stored_ledger(), {.policy = *policy, .baseline = stored_ledger()});
}

}  // namespace convcheck::fuzz
