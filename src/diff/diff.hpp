// What changed between two merged ledgers. A diff points into both.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"
#include "support/error.hpp"

namespace convcheck {

enum class ChangeKind {
  newly_failing,
  different_bits,
  coverage_lost,
  removed,
  redefined,
  fixed,
  coverage_gained,
  different_reason,
  added,
};

template <>
inline constexpr auto words<ChangeKind> = std::to_array<std::string_view>(
    {"newly_failing", "different_bits", "coverage_lost", "removed", "redefined", "fixed",
     "coverage_gained", "different_reason", "added"});

struct EnvironmentChange {
  std::string device;  // Empty for what belongs to the whole run.
  std::string what;
  std::string old_value;
  std::string new_value;
};

// An input that gave one output and now gives another; a bit pattern for each lane.
struct ChangedOutput {
  std::vector<std::string> in;
  std::vector<std::string> old_out;
  std::vector<std::string> new_out;
  bool constant = false;
  bool is_source = false;  // The outputs are a clobbered source.
};

struct RowChange {
  ChangeKind kind;
  const CaseEntry* entry;  // The new one, if there is one.
  std::string device;
  const Row* old_row;  // Either may be null.
  const Row* new_row;
  std::string text;
  std::vector<ChangedOutput> examples;
};

struct LedgerDiff {
  std::vector<EnvironmentChange> environment;
  std::vector<RowChange> rows;

  // Failed if a row was changed or lost.
  ExitCode exit_code() const;
};

LedgerDiff diff_ledgers(const Ledger& old_ledger, const Ledger& new_ledger);

std::string diff_text(const LedgerDiff& diff);
std::string diff_markdown(const LedgerDiff& diff);
std::string diff_json(const LedgerDiff& diff);

}  // namespace convcheck
