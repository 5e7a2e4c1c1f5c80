#include "cases/python_imports.hpp"

#include <algorithm>
#include <filesystem>

#include "support/utf8.hpp"

namespace convcheck {
namespace {

// The names of one statement, which runs on inside brackets and after a backslash.
std::vector<std::string_view> take_statement(std::string_view& source) {
  constexpr std::string_view separators = " \t\r\n,;:()\\#";
  std::vector<std::string_view> names;
  bool in_brackets = false;
  bool continues = false;
  while (!source.empty()) {
    const size_t length = std::min(source.find_first_of(separators), source.size());
    if (length != 0) names.push_back(source.substr(0, length));
    const char separator = length < source.size() ? source[length] : '\n';
    source.remove_prefix(
        std::min(separator == '#' ? source.find('\n') : length + 1, source.size()));
    const bool is_import = !names.empty() && (names[0] == "import" || names[0] == "from");
    if (separator == '(' || separator == ')') in_brackets = is_import && separator == '(';
    if (separator == ';' || separator == ':' || (separator == '\n' && !in_brackets && !continues))
      break;
    continues = separator == '\\' || (continues && separator == '\r');
  }
  return names;
}

// Adds each step of a name such as "..a.b", and returns the folder that it would be as a package.
std::filesystem::path add_module(std::filesystem::path folder, std::string_view name,
                                 std::vector<std::string>& paths) {
  for (; name.starts_with(".."); name.remove_prefix(1)) folder /= "..";
  while (!name.empty()) {
    const std::string_view part = name.substr(0, name.find('.'));
    name.remove_prefix(std::min(part.size() + 1, name.size()));
    if (part.empty()) continue;
    folder /= part;
    paths.push_back(folder.string() + ".py");
    paths.push_back(folder / "__init__.py");
  }
  return folder;
}

}  // namespace

std::vector<std::string> imported_paths(std::string_view source) {
  source.remove_prefix(byte_order_mark_size(source));
  std::vector<std::string> paths;
  while (!source.empty()) {
    const std::vector<std::string_view> names = take_statement(source);
    const bool is_from = names.size() > 2 && names[0] == "from" && names[2] == "import";
    if (!is_from && (names.empty() || names[0] != "import")) continue;
    const std::filesystem::path package = is_from ? add_module({}, names[1], paths) : "";
    for (size_t i = is_from ? 3 : 1; i < names.size(); ++i) add_module(package, names[i], paths);
  }
  return paths;
}

}  // namespace convcheck
