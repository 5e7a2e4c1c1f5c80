#include "build/nvcc.hpp"

#include <fmt/core.h>

#include <iomanip>
#include <sstream>

#include "build/compile.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

constexpr std::string_view shell_syntax = "`$;&|<>()\n";
constexpr std::string_view unsafe_in_quotes = "`$,'\"\\\n";

bool is_for_preprocessor(std::string_view option) {
  return option.starts_with("-I") || option.starts_with("-D") || option.starts_with("-U") ||
         option.starts_with("-iquote") || option.starts_with("-idirafter") ||
         option.starts_with("-specs=");
}

// As in "-Xptxas", "-O1".
bool passes_next_on(std::string_view option) {
  return (option.starts_with("-X") || option.ends_with("-options")) &&
         option.find('=') == std::string_view::npos;
}

}  // namespace

std::vector<std::string> shielded_from_shell(const std::vector<std::string>& options,
                                             const std::filesystem::path& scratch) {
  if (const size_t at = scratch.native().find_first_of(unsafe_in_quotes); at != std::string::npos) {
    throw std::runtime_error(
        fmt::format("nvcc cannot work in a folder whose path has {}; set TMPDIR to another",
                    scratch.native()[at]));
  }
  // The host compiler reads this file by itself, and nvcc sees only its name.
  const std::filesystem::path file = scratch / "preprocessor-options";
  std::vector<std::string> shielded{fmt::format("-Xcompiler=\"@{}\"", file.native())};
  std::ostringstream lines;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& option = options[i];
    if (is_for_preprocessor(option) && (i == 0 || !passes_next_on(options[i - 1]))) {
      lines << std::quoted(option) << '\n';
      const bool takes_next = option.size() == 2 || option == "-iquote" || option == "-idirafter";
      if (takes_next && i + 1 < options.size()) lines << std::quoted(options[++i]) << '\n';
    } else if (const size_t at = option.find_first_of(shell_syntax); at != std::string::npos) {
      throw BuildError(fmt::format("the flag {} is refused: nvcc would let a shell act on its {}",
                                   option, option[at]));
    } else {
      shielded.push_back(option);
    }
  }
  replace_file(file, lines.str(), Durability::best_effort);
  return shielded;
}

std::string past_nvcc_to_linker(const std::vector<std::string>& options,
                                const std::filesystem::path& scratch) {
  // nvcc writes "-Xlinker @file", and the host compiler puts the file's words in place of its name.
  const std::filesystem::path file = scratch / "linker-options";
  std::ostringstream lines;
  for (size_t i = 1; i < options.size(); ++i) lines << std::quoted(options[i]) << '\n';
  replace_file(file, lines.str(), Durability::best_effort);
  return fmt::format("-Xlinker=\"@{}\"", file.native());
}

}  // namespace convcheck
