#include "cases/code_pattern.hpp"

#include <regex>

#include "support/error.hpp"

namespace convcheck {
namespace {

// std::regex recurses for each character of a pattern, and of a line.
constexpr size_t longest_pattern = 1000;
constexpr size_t longest_ptx_line = 2000;

std::regex compile_pattern(const CodePattern& pattern) {
  if (pattern.pattern.empty() || pattern.pattern.size() > longest_pattern) {
    throw InputError("a pattern has 1 to " + std::to_string(longest_pattern) + " characters");
  }
  try {
    return std::regex(pattern.pattern);
  } catch (const std::regex_error& error) {
    throw InputError(std::string("not a regular expression (") + error.what() + ")");
  }
}

// A long line is searched in windows that overlap by half.
bool line_matches(const std::regex& expression, std::string_view line) {
  for (size_t start = 0;; start += longest_ptx_line / 2) {
    const std::string_view window = line.substr(start, longest_ptx_line);
    const bool last = start + window.size() == line.size();
    auto flags = std::regex_constants::match_default;
    if (start != 0) flags |= std::regex_constants::match_not_bol;
    if (!last) flags |= std::regex_constants::match_not_eol;
    if (std::regex_search(window.begin(), window.end(), expression, flags)) return true;
    if (last) return false;
  }
}

}  // namespace

void check_pattern(const CodePattern& pattern) { compile_pattern(pattern); }

int matching_lines(const CodePattern& pattern, std::string_view ptx) {
  const std::regex expression = compile_pattern(pattern);
  int count = 0;
  while (!ptx.empty()) {
    const std::string_view line = ptx.substr(0, ptx.find('\n'));
    if (line_matches(expression, line.substr(0, line.find("//")))) ++count;
    ptx.remove_prefix(std::min(line.size() + 1, ptx.size()));
  }
  return count;
}

}  // namespace convcheck
