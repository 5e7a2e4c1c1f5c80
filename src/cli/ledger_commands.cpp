// The commands that read ledgers. None of them runs code or needs CUDA.
#include <fmt/format.h>

#include <iostream>
#include <memory>

#include "case_files/load.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "diff/diff.hpp"
#include "gate/gate.hpp"
#include "ledger/io.hpp"
#include "ledger/merge.hpp"
#include "report/documents.hpp"
#include "report/explain.hpp"
#include "report/text.hpp"
#include "strictness/record.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

struct LedgerArguments {
  std::vector<std::string> ledgers;
  std::string format = "text";
  std::string output;

  bool colour() const { return output.empty() && wants_colour(); }

  void emit(const std::string& document) const {
    if (output.empty()) {
      std::cout << document;
    } else {
      replace_file(output, document);
    }
  }

  void check_output() const { check_outputs({{"--output", output, FileKind::report}}, ledgers); }
};

struct GateArguments : LedgerArguments {
  std::string policy;
  std::vector<std::string> baselines;
  std::vector<std::string> cases;
  std::string commit;
  std::string ci_run;
};

// An unset shell variable must not turn a check off.
std::string refuse_empty(const std::string& value) { return value.empty() ? "it is empty" : ""; }

void add_output_options(CLI::App& command, LedgerArguments& arguments,
                        const std::vector<std::string>& formats) {
  command.add_option("--format", arguments.format, "How to write it")
      ->transform(CLI::IsMember(formats, CLI::ignore_case))
      ->capture_default_str();
  command
      .add_option("-o,--output", arguments.output, "A file to write, in place of standard output")
      ->type_name("FILE");
}

void require_complete(const Ledger& ledger, const std::string& path) {
  if (ledger.complete) return;
  throw InputError(
      fmt::format("{}: error: the ledger is incomplete, so nothing can be compared with it\n"
                  "  help: use one from a run that finished",
                  path));
}

GateOptions gate_options(const GateArguments& arguments) {
  GateOptions options;
  if (!arguments.policy.empty()) options.policy = load_policy(arguments.policy);
  if (!arguments.baselines.empty()) {
    options.baseline = merge_ledgers(read_ledgers(arguments.baselines));
    require_fit_baseline(*options.baseline, options.policy,
                         fmt::to_string(fmt::join(arguments.baselines, ", ")));
  }
  if (!arguments.cases.empty()) {
    PresentCases& present = options.cases.emplace(PresentCases{load_cases(arguments.cases)});
    present.entries = record_cases(present.cases);
  }
  if (!arguments.commit.empty()) options.commit = arguments.commit;
  if (!arguments.ci_run.empty()) options.ci_run = arguments.ci_run;
  return options;
}

ExitCode gate_command(const GateArguments& arguments) {
  arguments.check_output();
  const Ledger ledger = merge_ledgers(read_ledgers(arguments.ledgers));
  const GateOptions options = gate_options(arguments);
  const GateDecision decision = decide_gate(ledger, options);
  const bool is_text = arguments.format == "text";
  const bool writes_the_log = is_text || !arguments.output.empty();
  if (writes_the_log) std::cout << gate_annotations(decision);
  if (writes_the_log && !arguments.output.empty())
    std::cout << gate_text(ledger, decision, wants_colour());
  arguments.emit(is_text ? gate_text(ledger, decision, arguments.colour())
                         : gate_markdown(ledger, decision));
  return decision.exit_code();
}

ExitCode diff_command(const LedgerArguments& arguments) {
  arguments.check_output();
  std::vector<Ledger> sides = read_ledgers(arguments.ledgers);
  for (size_t i = 0; i < sides.size(); ++i) {
    require_complete(sides[i], arguments.ledgers[i]);
    std::vector<Ledger> alone;
    alone.push_back(std::move(sides[i]));
    sides[i] = merge_ledgers(std::move(alone));
  }
  const LedgerDiff diff = diff_ledgers(sides[0], sides[1]);
  arguments.emit(arguments.format == "text"   ? diff_text(diff)
                 : arguments.format == "json" ? diff_json(diff)
                                              : diff_markdown(diff));
  return diff.exit_code();
}

void merge_command(const LedgerArguments& arguments) {
  std::vector<Ledger> ledgers = read_ledgers(arguments.ledgers);
  // A merged ledger may be added to in place, but a run's own ledger is kept.
  std::vector<std::string> runs;
  for (size_t i = 0; i < ledgers.size(); ++i) {
    if (ledgers[i].parts.empty()) runs.push_back(arguments.ledgers[i]);
  }
  check_outputs({{"--ledger", arguments.output, FileKind::ledger}}, runs);
  const Ledger merged = merge_ledgers(std::move(ledgers));
  write_ledger(merged, arguments.output);
  std::cerr << fmt::format("{}: {} from {}\n", arguments.output,
                           counted(merged.results.size(), "row"),
                           counted(merged.parts.size(), "run"));
  if (!merged.complete) std::cerr << incomplete_notice << '\n';
}

void report_command(const LedgerArguments& arguments) {
  arguments.check_output();
  const Ledger ledger = merge_ledgers(read_ledgers(arguments.ledgers));
  arguments.emit(arguments.format == "text"       ? text_report(ledger, arguments.colour())
                 : arguments.format == "markdown" ? markdown_report(ledger)
                 : arguments.format == "junit"    ? junit_report(ledger)
                                                  : html_report(ledger));
}

void add_gate_command(CLI::App& app, ExitCode& exit_code) {
  const auto arguments = std::make_shared<GateArguments>();
  CLI::App& gate = *app.add_subcommand("gate", "Decide a merge from the ledgers of all runners");
  gate.add_option("LEDGER", arguments->ledgers, "Every shard of every runner")->required();
  const auto add_check = [&](const char* name, auto& value, const char* type, const char* help) {
    gate.add_option(name, value, help)
        ->type_name(type)
        ->check(refuse_empty)
        ->allow_extra_args(false);
  };
  add_check("--policy", arguments->policy, "FILE",
            "Required devices, waivers and accepted changes");
  add_check("--baseline", arguments->baselines, "LEDGER",
            "Red if what it verified is lost or weakened; repeatable");
  add_check("--cases", arguments->cases, "PATH",
            "Red unless the ledgers were made from these cases and sources; repeatable");
  add_check("--commit", arguments->commit, "SHA",
            "Red unless every ledger is from this commit, with its files as committed");
  add_check("--ci-run", arguments->ci_run, "ID",
            "Red unless every ledger is from this GitHub run or GitLab pipeline");
  add_output_options(gate, *arguments, {"text", "markdown"});
  gate.callback([arguments, &exit_code] { exit_code = gate_command(*arguments); });
}

}  // namespace

void add_ledger_commands(CLI::App& app, ExitCode& exit_code) {
  add_gate_command(app, exit_code);
  const auto arguments = std::make_shared<LedgerArguments>();

  CLI::App& diff = *app.add_subcommand("diff", "Show what changed between two ledgers");
  diff.add_option("LEDGER", arguments->ledgers, "The old ledger, then the new")
      ->required()
      ->expected(2);
  add_output_options(diff, *arguments, {"text", "markdown", "json"});
  diff.callback([arguments, &exit_code] { exit_code = diff_command(*arguments); });

  CLI::App& merge = *app.add_subcommand("merge", "Join the ledgers of shards and runners");
  merge.add_option("LEDGER", arguments->ledgers, "The ledgers to join")->required();
  merge.add_option("--ledger", arguments->output, "The ledger to write")
      ->type_name("FILE")
      ->required();
  merge.callback([arguments] { merge_command(*arguments); });

  CLI::App& report =
      *app.add_subcommand("report", "Write ledgers as text, Markdown, JUnit or HTML");
  report.add_option("LEDGER", arguments->ledgers, "The ledgers to show")->required();
  add_output_options(report, *arguments, {"text", "markdown", "junit", "html"});
  report.callback([arguments] { report_command(*arguments); });
}

}  // namespace convcheck
