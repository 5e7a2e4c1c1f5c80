// `list` and `init`.
#include <fmt/core.h>

#include <filesystem>
#include <iostream>
#include <memory>

#include "case_files/load.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "keys/case_keys.hpp"
#include "keys/describe.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

struct ListOptions {
  std::vector<std::string> paths;
  bool json = false;
};

void print_case_table(const std::vector<Case>& cases) {
  constexpr size_t widest_column = 60;
  size_t id_width = 0;
  for (const Case& one : cases) id_width = larger(id_width, smaller(one.id.size(), widest_column));
  std::string text;
  for (const Case& one : cases) {
    const ConversionNames names = conversion_names(one);
    std::string devices;
    for (const DeviceKind kind : one.on) (devices += devices.empty() ? "" : ",") += word(kind);
    text +=
        fmt::format("{:{}}  {:8}  {:>4} -> {:4}  {}{}\n", one.id, id_width, devices, names.from,
                    names.to, names.modes, one.known_failures.empty() ? "" : "  (known failure)");
  }
  std::cout << text;
}

void print_case_array(const std::vector<Case>& cases) {
  std::cout << '[';
  for (const Case& one : cases)
    std::cout << (&one == cases.data() ? "\n" : ",\n") << spaced_json(case_json(one));
  std::cout << "\n]\n";
}

void list_cases(const ListOptions& options) {
  const std::vector<Case> cases = load_cases(options.paths);
  if (cases.empty()) throw InputError("error: the files hold no case");
  options.json ? print_case_array(cases) : print_case_table(cases);
}

void write_starter(std::filesystem::path file) {
  if (file.extension().empty() || std::filesystem::is_directory(file)) file /= "cases.json";
  const std::filesystem::path schema = file.parent_path() / "case.schema.json";
  if (file == schema || std::filesystem::exists(std::filesystem::symlink_status(file))) {
    throw InputError(fmt::format(
        "{}: error: the name is taken\n  help: give another, as in `convcheck init more.json`",
        file.string()));
  }
  check_outputs({{"init", schema, FileKind::case_schema, "move it, or give `init` another folder"}},
                {});
  replace_file(schema, resource("cases/case.schema.json"));
  replace_file(file, resource("src/case_files/templates/starter.json"));
  std::cout << fmt::format("Wrote {0} and {1}. Next: convcheck run {0}\n", file.string(),
                           schema.string());
}

}  // namespace

void add_case_commands(CLI::App& app) {
  const auto options = std::make_shared<ListOptions>();
  CLI::App* list = app.add_subcommand("list", "Validate case files and print the expanded cases");
  list->add_option("paths", options->paths, "Case files or folders; none for the built-in cases");
  list->add_flag("--json", options->json, "Print a JSON array, with defaults filled in");
  list->callback([options] { list_cases(*options); });

  const auto path = std::make_shared<std::string>("cases.json");
  CLI::App* init =
      app.add_subcommand("init", "Write a starter case file, with its schema beside it");
  init->add_option("path", *path, "The file to write, or its folder")->capture_default_str();
  init->callback([path] { write_starter(*path); });
}

}  // namespace convcheck
