#pragma once

#include <CLI/CLI.hpp>

#include "support/error.hpp"

namespace convcheck {

// Each function adds subcommands that, when chosen, run and set `exit_code`.
void add_convert_command(CLI::App& app, ExitCode& exit_code);
void add_run_commands(CLI::App& app, ExitCode& exit_code);
void add_case_commands(CLI::App& app);
void add_ledger_commands(CLI::App& app, ExitCode& exit_code);

// If the command was `run`, sees to it that no ledger at its path passes for that run's result.
void note_stopped_run(const CLI::App& app);

}  // namespace convcheck
