#include <algorithm>
#include <filesystem>

#include "sources/mentions.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// These are not the user's, and load none of the user's files unless the text shows it.
constexpr std::string_view harmless_packages =
    " __future__ abc array bisect builtins cmath collections contextlib copy dataclasses decimal "
    "enum fractions functools gc heapq inspect itertools json logging math numbers operator os "
    "platform random re signal statistics string struct sys textwrap threading time types typing "
    "warnings cupy cupyx jax jaxlib ml_dtypes numba numpy scipy tilelang tilus torch triton ";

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

void add_package(std::string_view module, Mentions& found) {
  const std::string package(module.substr(0, module.find('.')));
  if (!package.empty() && harmless_packages.find(' ' + package + ' ') == std::string_view::npos)
    found.packages.push_back(package);
}

}  // namespace

// Any name in an import statement may be a module or a package.
Mentions mentions_in_python(std::string_view text) {
  Mentions found{.doubt =
                     first_word_in(text, {"sys.path", "__import__", "__file__", "exec(", "open(",
                                          "os.system", "os.path", "np.load", "numpy.load",
                                          "torch.load", "fromfile", "memmap", "load_library",
                                          "ctypeslib", "cpp_extension", "RawModule", "#include"})};
  text.remove_prefix(byte_order_mark_size(text));
  while (!text.empty()) {
    const std::vector<std::string_view> names = take_statement(text);
    const bool is_from = names.size() > 2 && names[0] == "from" && names[2] == "import";
    if (!is_from && (names.empty() || names[0] != "import")) continue;
    if (is_from) add_package(names[1], found);
    const std::filesystem::path package = is_from ? add_module({}, names[1], found.paths) : "";
    for (size_t i = is_from ? 3 : 1; i < names.size(); ++i) {
      add_module(package, names[i], found.paths);
      if (!is_from && names[i] != "as" && names[i - 1] != "as") add_package(names[i], found);
    }
  }
  return found;
}

}  // namespace convcheck
