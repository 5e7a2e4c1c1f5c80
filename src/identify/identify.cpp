#include "identify/identify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnose/case_patch.hpp"
#include "diagnose/case_text.hpp"
#include "identify/rule_text.hpp"
#include "keys/case_keys.hpp"
#include "ledger/devices.hpp"
#include "report/escape.hpp"
#include "report/explain.hpp"
#include "run/runner.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

// The first round guesses from the directed inputs. Each later one runs the guess as a case, and
// a guess that fails is diagnosed in its turn.
constexpr int most_rounds = 4;

// One case on one kind of device, since host and device code may well differ.
struct Candidate {
  std::string name;  // The id as the user gave it.
  Case guess;
  std::vector<Row> rows;  // Of the guess's latest run.
  std::vector<std::string> devices;
  CaseEntry entry;
  bool is_settled = false;
};

std::vector<Candidate> candidates_of(const std::vector<Case>& cases, const RunOptions& options) {
  std::vector<Candidate> candidates;
  for (const Case* selected : select_cases(cases, options)) {
    for (const DeviceKind kind : selected->on) {
      Case guess = *selected;
      guess.id = std::to_string(candidates.size());
      guess.on = {kind};
      guess.known_failures.clear();
      candidates.push_back({selected->id, std::move(guess)});
    }
  }
  return candidates;
}

// False if the diagnosis has nothing to add to the guess.
bool refine(Case& guess, const Row& row) {
  const Json before = demands_json(guess);
  for (const Diagnosis& diagnosis : row.diagnosis) {
    if (!diagnosis.case_patch.empty()) guess = with_patch(std::move(guess), diagnosis.case_patch);
  }
  return demands_json(guess) != before;
}

void run_round(std::vector<Candidate>& candidates, Runner& runner, InputLevel inputs,
               InputLevel last_inputs, bool is_last) {
  std::vector<Case> guesses;
  for (Candidate& candidate : candidates) {
    if (candidate.is_settled) continue;
    guesses.push_back(candidate.guess);
    candidate.rows.clear();
    candidate.devices.clear();
  }
  if (guesses.empty()) return;
  const Ledger ledger = runner.run(guesses, inputs);
  for (const CaseEntry& entry : ledger.cases) candidates[std::stoul(entry.id)].entry = entry;
  for (const Row& row : ledger.results) {
    Candidate& candidate = candidates[std::stoul(row.case_id)];
    candidate.rows.push_back(row);
    candidate.devices.push_back(device_label(device_of(ledger, row)));
  }
  for (Candidate& candidate : candidates) {
    if (candidate.is_settled) continue;
    if (!is_last && !candidate.rows.empty() && refine(candidate.guess, candidate.rows.front()))
      continue;
    const bool awaits_sweep = inputs != last_inputs &&
                              std::ranges::count(candidate.rows, Status::pass, &Row::status) != 0;
    candidate.is_settled = !awaits_sweep;
  }
}

std::string row_report(const Candidate& candidate, size_t index) {
  const Row& row = candidate.rows[index];
  std::string heading =
      fmt::format("{} on {}", one_line(candidate.name), one_line(candidate.devices[index]));
  std::string body;
  if (row.status == Status::pass) {
    body =
        rule_table(candidate.guess, row) + fmt::format("confirmed     on {}\n", row_summary(row));
  } else if (row.status == Status::unverified) {
    body = "UNVERIFIED, " + row_summary(row);
  } else {
    Row shown = row;
    shown.replay.clear();  // It would run the case as written, not the guess.
    body = "NOT IDENTIFIED: " + row_summary(row) + '\n';
    if (row.failures[FindingKind::value] != 0) {
      body += "The nearest rule that a case can state:\n" + rule_table(candidate.guess, row);
    }
    body += row_details(candidate.entry, shown);
  }
  return log_lines(heading) + log_lines(body, "  ") + '\n';
}

// Devices that follow one rule share a case.
std::vector<Case> finished_cases(const std::vector<Candidate>& candidates) {
  std::vector<Case> finished;
  for (const Candidate& candidate : candidates) {
    const auto passes = std::ranges::count(candidate.rows, Status::pass, &Row::status);
    if (passes == 0 || std::ranges::count(candidate.rows, Status::fail, &Row::status) != 0)
      continue;
    Case next = candidate.guess;
    next.id = candidate.name;
    if (!finished.empty() && finished.back().id == next.id) {
      Case& twin = finished.back();
      if (demands_json(twin) == demands_json(next)) {
        twin.on.push_back(next.on.front());
        continue;
      }
      for (Case* one : {&twin, &next}) one->id += fmt::format("/{}", word(one->on.front()));
    }
    finished.push_back(std::move(next));
  }
  return finished;
}

}  // namespace

Identification identify(const std::vector<Case>& cases, RunOptions options,
                        const std::filesystem::path& output) {
  std::vector<Candidate> candidates = candidates_of(cases, options);
  options.asked.filters.clear();
  options.ledger.clear();
  options.identify = true;
  Runner runner(options);
  const InputLevel asked = options.asked.inputs;
  for (int round = 1; round <= most_rounds; ++round) {
    run_round(candidates, runner, round == 1 ? InputLevel::quick : asked, asked,
              round == most_rounds);
  }

  Identification result;
  std::map<Status, size_t> totals;
  for (const Candidate& candidate : candidates) {
    for (size_t index = 0; index < candidate.rows.size(); ++index) {
      result.report += row_report(candidate, index);
      ++totals[candidate.rows[index].status];
    }
  }
  result.report +=
      fmt::format("{} identified, {} not identified, {} UNVERIFIED\n", totals[Status::pass],
                  totals[Status::fail], totals[Status::unverified]);
  if (totals[Status::unverified] != 0 || totals[Status::pass] == 0) {
    result.exit_code = ExitCode::not_verified;
  }
  if (totals[Status::fail] != 0) result.exit_code = ExitCode::failed;
  const std::vector<Case> finished = finished_cases(candidates);
  if (finished.empty()) return result;
  if (output.empty()) {
    // As they would stand in the file that they came from.
    const std::filesystem::path home = std::filesystem::path(finished.front().file).parent_path();
    result.report += '\n' + log_lines(case_file_text(finished, home));
  } else {
    replace_file(output, case_file_text(finished, output.parent_path()));
    result.report += log_lines("Cases: " + output.string());
  }
  return result;
}

}  // namespace convcheck
