#include "run/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "diagnose/case_text.hpp"
#include "keys/witnesses.hpp"
#include "support/file_kind.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./:,@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + '\'';
}

std::string glob_for_only(std::string_view id) {
  std::string glob;
  for (const char c : id) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) glob += '\\';
    glob += c;
  }
  return glob;
}

// The simplest witness of each class, and the row's own findings where those are of another kind.
void add_witnesses(const Row& row, Case& saved) {
  std::vector<const Finding*> findings;
  for (const ClassCount& each : row.breakdown.classes) {
    if (!each.witness.in.empty()) findings.push_back(&each.witness);
  }
  const bool has_simplest = !findings.empty();
  for (const Finding& finding : row.findings) {
    const bool shows_alone = finding.kind == FindingKind::clobber ||
                             finding.kind == FindingKind::overrun ||
                             (finding.kind == FindingKind::value && !has_simplest);
    if (shows_alone && !finding.in.empty()) findings.push_back(&finding);
  }
  for (const Finding* finding : findings) {
    const Witness witness = witness_of(saved.contract, *finding);
    const auto is_same = [&](const Witness& other) {
      return witness_json(saved.contract, other) == witness_json(saved.contract, witness);
    };
    if (std::ranges::none_of(saved.witnesses, is_same)) saved.witnesses.push_back(witness);
  }
}

}  // namespace

std::string replay_command(const Job& job, const RunOptions& options) {
  const Case& subject_case = *job.subject_case;
  std::string command = "convcheck run";
  if (!subject_case.built_in) {
    command +=
        ' ' + shell_word((subject_case.file.starts_with('-') ? "./" : "") + subject_case.file);
  }
  command += fmt::format(" --filter{}{} --device {}", subject_case.id.starts_with('-') ? '=' : ' ',
                         shell_word(glob_for_only(subject_case.id)), job.row.device);
  if (options.asked.inputs != InputLevel::automatic) {
    command += fmt::format(" --inputs {}", word(options.asked.inputs));
  }
  if (options.asked.load != Load::ptx)
    command += fmt::format(" --load {}", word(options.asked.load));
  if (!options.toolkit.empty()) command += " --toolkit " + shell_word(options.toolkit.string());
  if (!options.python.empty()) command += " --python " + shell_word(options.python);
  if (options.timeout) command += fmt::format(" --timeout {}", *options.timeout);
  // The default would replace the whole run's ledger with one of a single row.
  return command + " --ledger replay.json";
}

size_t save_witnesses(const std::filesystem::path& file, const std::vector<Case>& cases,
                      const Ledger& ledger) {
  std::map<std::string_view, std::vector<const Row*>> failures;
  for (const Row& row : ledger.results) {
    if (row.status == Status::fail) failures[row.case_id].push_back(&row);
  }
  std::vector<Case> saved;
  for (const Case& original : cases) {
    const auto rows = failures.find(original.id);
    if (rows == failures.end()) continue;
    Case copy = original;
    copy.id += witnesses_suffix;  // So that it may lie in one folder with the original.
    copy.witnesses.clear();
    for (const Row* row : rows->second) {
      add_witnesses(*row, copy);
      if (row->diagnosis.empty()) continue;
      const Diagnosis& first = row->diagnosis.front();
      copy.note = "Guards against a fault that was seen. " +
                  (first.cause.empty() ? first.text : first.cause);
      if (!copy.note.ends_with('.')) copy.note += '.';
    }
    if (!copy.witnesses.empty()) saved.push_back(std::move(copy));
  }
  if (!saved.empty()) replace_file(file, case_file_text(saved, file.parent_path()));
  return saved.size();
}

}  // namespace convcheck
