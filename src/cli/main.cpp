#include <cstdio>
#include <exception>
#include <iostream>

#include "cli/commands.hpp"

namespace convcheck {
namespace {

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Proves numeric conversions right or wrong.", "convcheck");
  app.set_version_flag("--version", "convcheck " CONVCHECK_VERSION);
  app.require_subcommand(1);
  ExitCode exit_code = ExitCode::ok;
  add_convert_command(app, exit_code);
  add_run_commands(app, exit_code);
  add_case_commands(app);
  add_ledger_commands(app, exit_code);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::ok : ExitCode::bad_input;
  }
  if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw InputError("error: cannot write to standard output");
  }
  return exit_code;
}

}  // namespace
}  // namespace convcheck

int main(int argc, char** argv) {
  try {
    return static_cast<int>(convcheck::dispatch(argc, argv));
  } catch (const convcheck::InputError& error) {
    std::cerr << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return static_cast<int>(convcheck::ExitCode::bad_input);
}
