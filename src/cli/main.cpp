#include <cstdio>
#include <exception>
#include <iostream>
#include <new>

#include "cli/commands.hpp"

namespace convcheck {
namespace {

// Prints the cause of any exception, and returns whether there was none.
template <class Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory\n"
                 "  help: give the command less at a time, or raise the limit on its memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return false;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Proves numeric conversions right or wrong.", "convcheck");
  app.set_version_flag("--version", "convcheck " CONVCHECK_VERSION);
  app.require_subcommand(1);
  ExitCode exit_code = ExitCode::ok;
  add_convert_command(app, exit_code);
  add_run_commands(app, exit_code);
  add_case_commands(app);
  add_ledger_commands(app, exit_code);
  const auto run_command = [&] {
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      exit_code = app.exit(error) == 0 ? ExitCode::ok : ExitCode::bad_input;
      return;
    }
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw InputError("error: cannot write to standard output");
    }
  };
  if (!succeeds(run_command)) exit_code = ExitCode::bad_input;
  if (exit_code == ExitCode::bad_input) note_stopped_run(app);
  return exit_code;
}

}  // namespace
}  // namespace convcheck

int main(int argc, char** argv) {
  auto exit_code = convcheck::ExitCode::bad_input;
  convcheck::succeeds([&] { exit_code = convcheck::dispatch(argc, argv); });
  return static_cast<int>(exit_code);
}
