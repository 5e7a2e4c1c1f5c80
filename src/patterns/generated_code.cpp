#include "patterns/generated_code.hpp"

#include <fmt/core.h>

#include "patterns/code_pattern.hpp"
#include "ptx/scanner.hpp"

namespace convcheck {
namespace {

// One instruction or label a line, without the instructions that the probe adds.
std::string own_instructions(std::string_view text) {
  using Kind = ptx::Statement::Kind;
  std::string instructions;
  for (const ptx::Statement& statement : ptx::scan(text)) {
    if (statement.kind != Kind::instruction && statement.kind != Kind::label) continue;
    const std::string line = ptx::one_line(statement);
    if (line.find("convcheck_probe") == std::string::npos) instructions += line + ";\n";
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
