#include "build/generated_code.hpp"

#include <fmt/core.h>

#include <sstream>

#include "cases/code_pattern.hpp"

namespace convcheck {
namespace {

// One statement a line, with no comment, directive or instruction of the probe's own.
std::string own_instructions(std::string_view ptx) {
  std::string instructions;
  std::istringstream lines{std::string(ptx)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream statements(line.substr(0, line.find("//")));
    for (std::string statement; std::getline(statements, statement, ';');) {
      const size_t start = statement.find_first_not_of(std::string_view(" \t{}()\0", 7));
      if (start == std::string::npos || statement[start] == '.') continue;
      if (statement.find("convcheck_probe") != std::string::npos) continue;
      instructions += statement.substr(start) + ";\n";
    }
  }
  return instructions;
}

}  // namespace

std::vector<std::string> pattern_faults(const Subject& subject, std::string_view probe_ptx) {
  const std::string instructions = own_instructions(probe_ptx);
  std::vector<std::string> faults;
  const auto search = [&](const CodePattern& pattern) {
    const std::optional<int> count = matching_lines(pattern, instructions);
    if (!count) {
      faults.push_back(fmt::format(
          "\"{}\" backtracks too much to be checked; write it with fewer repeats that overlap",
          pattern.pattern));
    }
    return count;
  };
  for (const CodePattern& wanted : subject.emits) {
    const std::optional<int> count = search(wanted);
    if (count && (wanted.count ? count != wanted.count : count == 0)) {
      faults.push_back(fmt::format(
          "\"{}\" matches {} of the subject's PTX instructions, where `emits` asks for {}",
          wanted.pattern, *count, wanted.count ? std::to_string(*wanted.count) : "at least 1"));
    }
  }
  for (const CodePattern& unwanted : subject.forbids) {
    if (const int count = search(unwanted).value_or(0); count != 0) {
      faults.push_back(
          fmt::format("\"{}\" matches {} of the subject's PTX instructions, and `forbids` it",
                      unwanted.pattern, count));
    }
  }
  return faults;
}

}  // namespace convcheck
