#include <fmt/format.h>

#include <algorithm>
#include <kainjow/mustache.hpp>
#include <map>
#include <set>

#include "ledger/devices.hpp"
#include "ledger/order.hpp"
#include "report/bit_fields.hpp"
#include "report/breakdown.hpp"
#include "report/documents.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "report/exponent_chart.hpp"
#include "support/resources.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

using Data = kainjow::mustache::data;
using Record = kainjow::mustache::object;
using Records = kainjow::mustache::list;

std::string template_file(std::string_view name) {
  return std::string(resource(fmt::format("src/report/templates/{}", name)));
}

// The library copies a whole tree at each level of nesting, so the long lists go a piece at a time.
class Piece {
 public:
  explicit Piece(std::string_view name) : template_(template_file(name)) {}
  std::string operator()(const Record& values) { return template_.render(Data(values)); }

 private:
  kainjow::mustache::mustache template_;
};

std::string style_of(RowVerdict verdict) {
  constexpr std::array styles{"unverified", "pass", "known", "fail", "fail"};
  static_assert(styles.size() == words<RowVerdict>.size());
  return styles.at(static_cast<size_t>(verdict));
}

// A group of rows is green only if all of them passed.
std::string style_of(const RowTotals& totals) {
  using enum RowVerdict;
  for (const RowVerdict verdict : {failure, unexpected_pass, known_failure}) {
    if (totals[verdict] > 0) return style_of(verdict);
  }
  if (totals.verified() == 0) return style_of(unverified);
  return totals[unverified] > 0 ? "partial" : style_of(pass);
}

std::string anchor_of(const Ledger& ledger, const Row& row) {
  return fmt::format("row{}", &row - ledger.results.data());
}

// Floats before integers, and wide before narrow.
std::vector<std::string> in_format_order(const std::set<std::string>& names) {
  std::vector<std::string> ordered(names.begin(), names.end());
  std::ranges::stable_sort(ordered, {}, [](const std::string& name) {
    const Format format = find_format(name).value_or(Format{});
    return std::tuple(is_integer(format), -width(format), -format.fraction_bits);
  });
  return ordered;
}

Records name_records(const std::vector<std::string>& names) {
  Records records;
  for (const std::string& name : names) records.emplace_back(Record{{"name", one_line(name)}});
  return records;
}

struct ConversionMatrix {
  std::set<std::string> sources;
  std::set<std::string> targets;
  std::map<std::pair<std::string, std::string>, RowTotals> cells;

  void add(const CaseEntry& entry, const Row& row) {
    sources.insert(entry.from);
    targets.insert(entry.to);
    cells[{entry.from, entry.to}].add(row);
  }
};

Records matrix_lines(const ConversionMatrix& matrix) {
  const std::vector<std::string> targets = in_format_order(matrix.targets);
  Records lines;
  for (const std::string& from : in_format_order(matrix.sources)) {
    Records cells;
    for (const std::string& to : targets) {
      Record cell{{"to", one_line(to)}};
      if (const auto found = matrix.cells.find({from, to}); found != matrix.cells.end()) {
        const RowTotals& totals = found->second;
        const size_t passes = totals[RowVerdict::pass];
        cell["style"] = style_of(totals);
        cell["title"] = totals_text(totals);
        cell["count"] = passes == totals.rows() ? std::to_string(passes)
                                                : fmt::format("{}/{}", passes, totals.rows());
      }
      cells.emplace_back(cell);
    }
    lines.emplace_back(Record{{"from", one_line(from)}, {"cells", cells}});
  }
  return lines;
}

Records device_records(const Ledger& ledger, const std::vector<CaseRows>& cases) {
  std::vector<ConversionMatrix> matrices(ledger.devices.size());
  for (const auto& [entry, rows] : cases) {
    for (const Row& row : rows) matrices[device_index(ledger, row.device)].add(*entry, row);
  }
  const std::vector<RowTotals> totals = totals_by_device(ledger);
  Records records;
  for (size_t i = 0; i < ledger.devices.size(); ++i) {
    const DeviceEntry& device = ledger.devices[i];
    records.emplace_back(Record{{"index", std::to_string(i)},
                                {"id", one_line(device.id)},
                                {"model", one_line(device.model)},
                                {"environment", one_line(environment_text(device))},
                                {"totals", totals_text(totals[i])},
                                {"targets", name_records(in_format_order(matrices[i].targets))},
                                {"lines", matrix_lines(matrices[i])}});
  }
  return records;
}

Record cell_record(const Ledger& ledger, const CaseRows& each, const DeviceEntry& device) {
  const auto row = std::ranges::find(each.rows, device.id, &Row::device);
  if (row == each.rows.end()) {
    const bool is_due = is_meant_for(*each.entry, device.kind);
    return {{"style", is_due ? "absent" : "none"}, {"text", is_due ? "not run" : ""}};
  }
  const RowVerdict verdict = verdict_of(*row);
  Record cell{{"style", style_of(verdict)},
              {"text", std::string(word(verdict))},
              {"title", one_line(row_summary(*row))}};
  if (verdict == RowVerdict::unverified) cell["remark"] = std::string(word(row->reason));
  if (verdict == RowVerdict::pass) cell["remark"] = std::string(word(row->coverage));
  if (verdict > RowVerdict::pass) cell["anchor"] = anchor_of(ledger, *row);
  return cell;
}

std::string case_lines(const Ledger& ledger, const std::vector<CaseRows>& cases) {
  Piece line("case.html");
  Piece cell("cell.html");
  std::string html;
  for (const CaseRows& each : cases) {
    std::string cells;
    for (const DeviceEntry& device : ledger.devices)
      cells += cell(cell_record(ledger, each, device));
    html += line({{"id", one_line(each.entry->id)},
                  {"note", printable(each.entry->note)},
                  {"from", one_line(each.entry->from)},
                  {"to", one_line(each.entry->to)},
                  {"conversion", one_line(conversion_text(*each.entry))},
                  {"cells", cells}});
  }
  return html;
}

Records box_records(const std::vector<ExponentChart::Box>& boxes) {
  Records records;
  for (const auto& [left, width, height, label] : boxes) {
    records.emplace_back(Record{{"left", fmt::format("{:.2f}", left)},
                                {"width", fmt::format("{:.2f}", width)},
                                {"height", fmt::format("{:.0f}", height)},
                                {"label", label}});
  }
  return records;
}

Record breakdown_record(const CaseEntry& entry, const Row& row) {
  Records classes;
  for (const auto& [name, count, witness] : row.breakdown.classes) {
    classes.emplace_back(Record{{"name", one_line(name)},
                                {"count", count_text(count)},
                                {"witness", one_line(witness_summary(entry, witness))}});
  }
  const ExponentChart chart = exponent_chart(entry, row.breakdown);
  Record record{{"heading", breakdown_heading(row)}, {"classes", classes},
                {"to", one_line(entry.to)},          {"bars", box_records(chart.bars)},
                {"zones", box_records(chart.zones)}, {"ticks", box_records(chart.ticks)}};
  for (const auto& [key, text] :
       {std::pair("lanes", lane_counts_text(row.breakdown)),
        std::pair("worst", worst_error_text(row.breakdown)), std::pair("tallest", chart.tallest)}) {
    if (!text.empty()) record[key] = text;
  }
  return record;
}

class FailureCards {
 public:
  explicit FailureCards(const Ledger& ledger) : ledger_(ledger) {}

  std::string all_with(std::initializer_list<RowVerdict> verdicts, size_t most_open) {
    std::string html;
    size_t count = 0;
    for (const RowInContext& each : rows_with(ledger_, verdicts)) {
      html += card(each, count++ < most_open);
    }
    return html;
  }

 private:
  std::string value_line(const std::string& label, const std::string& format,
                         const std::string& pattern, const std::string& reference) {
    Records fields;
    for (const BitField& field : bit_fields(format, pattern, reference)) {
      std::string runs;  // Only ever zeros and ones.
      for (const BitRun& run : field.runs) {
        runs += run.wrong ? fmt::format("<mark>{}</mark>", run.digits) : run.digits;
      }
      fields.emplace_back(Record{{"field", std::string(field.name)}, {"runs", runs}});
    }
    return value_({{"label", label},
                   {"pattern", one_line(pattern)},
                   {"decimal", decimal_of(format, pattern)},
                   {"fields", fields}});
  }

  std::string lane_lines(const CaseEntry& entry, const Finding& finding, size_t lane) {
    const bool is_clobber = finding.kind == FindingKind::clobber;
    const std::string suffix = finding.in.size() > 1 ? fmt::format("[{}]", lane) : "";
    std::string html;
    if (!is_clobber && lane < finding.in.size()) {
      html += value_line("in" + suffix, entry.from, finding.in[lane], finding.in[lane]);
    }
    if (lane >= std::min(finding.want.size(), finding.got.size())) return html;
    const std::string& format = is_clobber ? entry.from : entry.to;
    const std::string& want = finding.want[lane];
    html += value_line((is_clobber ? "before" : "want") + suffix, format, want, want);
    return html +
           value_line((is_clobber ? "after" : "got") + suffix, format, finding.got[lane], want);
  }

  Record finding_record(const CaseEntry& entry, const Finding& finding) {
    constexpr size_t most_lanes = 4;
    std::vector<int> lanes = finding.lanes;
    const bool is_of_a_block_scale =
        !finding.want.empty() && finding.want.size() < finding.in.size();
    for (size_t lane = 0; finding.lanes.empty() && !is_of_a_block_scale && lane < finding.in.size();
         ++lane) {
      lanes.push_back(static_cast<int>(lane));
    }
    std::string values;
    for (size_t i = 0; i < std::min(lanes.size(), most_lanes); ++i) {
      values += lane_lines(entry, finding, lanes[i]);
    }
    Record record{{"heading", one_line(finding_heading(finding))}, {"values", values}};
    if (!finding.message.empty()) record["output"] = printable(finding.message);
    if (const std::string operands = operands_text(finding); !operands.empty()) {
      record["operands"] = one_line(operands);
    }
    return record;
  }

  std::string card(const RowInContext& each, bool open) {
    const auto& [row, entry, device] = each;
    Records findings;
    for (const Finding* finding : shown_findings(*row)) {
      findings.emplace_back(finding_record(*entry, *finding));
    }
    Records remarks;
    const auto add_remark = [&](const std::string& label, const std::string& text) {
      if (!text.empty()) remarks.emplace_back(Record{{"label", label}, {"text", printable(text)}});
    };
    add_remark("Case",
               fmt::format("{} at {}:{}", conversion_text(*entry), entry->file, entry->line));
    add_remark("Note", entry->note);
    add_remark("Subject", row->subject);
    add_remark("Remark", row->message);
    for (const Diagnosis& diagnosis : row->diagnosis) add_remark("Diagnosis", diagnosis.text);
    add_remark("Replay", row->replay);
    const bool has_breakdown = !row->breakdown.classes.empty();
    return card_({{"anchor", anchor_of(ledger_, *row)},
                  {"open", open},
                  {"style", style_of(verdict_of(*row))},
                  {"name", one_line(row_name(*row, *device))},
                  {"summary", one_line(row_summary(*row))},
                  {"remarks", remarks},
                  {"breakdown", has_breakdown ? breakdown_(breakdown_record(*entry, *row)) : ""},
                  {"findings", findings}});
  }

  const Ledger& ledger_;
  Piece card_{"failure.html"};
  Piece breakdown_{"breakdown.html"};
  Piece value_{"value.html"};
};

}  // namespace

std::string html_report(const Ledger& ledger) {
  constexpr size_t open_failures = 10;
  const std::vector<CaseRows> cases = rows_by_case(ledger);
  std::set<std::string> formats;
  for (const CaseEntry& entry : ledger.cases) formats.insert({entry.from, entry.to});
  FailureCards cards(ledger);
  const RowTotals totals = totals_of(ledger);

  Record page{{"css", template_file("report.css")},
              {"script", template_file("report.js")},
              {"totals", totals_text(totals)},
              {"overall", ledger.complete ? style_of(totals) : "fail"},
              {"devices", device_records(ledger, cases)},
              {"formats", name_records(in_format_order(formats))},
              {"cases", case_lines(ledger, cases)}};
  const auto set_if_any = [&](const char* key, const std::string& text) {
    if (!text.empty()) page[key] = text;
  };
  set_if_any("notice", std::string(ledger.complete ? "" : incomplete_notice));
  set_if_any("commit", one_line(ledger.commit));
  set_if_any("failures",
             cards.all_with({RowVerdict::failure, RowVerdict::unexpected_pass}, open_failures));
  set_if_any("known", cards.all_with({RowVerdict::known_failure}, 0));
  Records gaps;
  for (const UnverifiedGroup& group : unverified_groups(ledger)) {
    gaps.emplace_back(Record{{"count", counted(group.cases.size(), "case")},
                             {"heading", one_line(group_heading(group))},
                             {"message", printable(first_few(group.messages, 1))}});
  }
  page["has_gaps"] = !gaps.empty();
  page["gaps"] = gaps;
  return Piece("report.html")(page);
}

}  // namespace convcheck
