// Says why a row failed, and where. It changes no verdict, count or digest.
#pragma once

#include <optional>

#include "diagnose/evidence.hpp"
#include "judge/judge.hpp"

namespace convcheck {

// A subject, as diagnosis uses it.
struct DiagnosedSubject {
  CallRunner results;
  std::function<Judgement(const Calls&)> check;
  std::function<std::optional<std::vector<u32>>(size_t call_count)> constant_results;
  std::function<std::optional<std::vector<u32>>(const Calls&)> tail_results;
  // Counts the whole sweep's wrong results, and those that the rule, if one is given, does not
  // explain. Nothing if there was no sweep, or it would take too long.
  std::function<std::optional<ErrorHistogram>(const Rule*)> sweep_histogram;
};

enum class Purpose {
  diagnosis,
  // For `identify`: passing rows are described too, with what NaN gives and the nearest keys.
  identification,
};

bool needs_diagnosis(const Row& row, Purpose purpose);

// Fills `row.diagnosis` and `row.breakdown`. `level` is that of the inputs that the row ran.
void diagnose(const Case& subject_case, InputLevel level, Purpose purpose,
              const DiagnosedSubject& subject, Row& row);

}  // namespace convcheck
