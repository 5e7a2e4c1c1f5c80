// Says why a row failed, and where. It changes no verdict, count or digest.
#pragma once

#include <optional>

#include "diagnose/evidence.hpp"
#include "judge/judge.hpp"

namespace convcheck {

// A subject, as diagnosis uses it.
struct Examinee {
  CallRunner results;
  std::function<Judgement(const Calls&)> check;
  std::function<std::optional<std::vector<u32>>(size_t call_count)> constant_results;
  std::function<std::optional<std::vector<u32>>(const Calls&)> tail_results;
  // Of the whole sweep, against a rule if one is given. Nothing where it is not to be had.
  std::function<std::optional<Census>(const Rule*)> sweep_census;
};

enum class Purpose {
  diagnosis,
  identification,  // Of passing rows too, with NaN handling and the nearest keys always given.
};

bool needs_diagnosis(const Row& row, Purpose purpose);

// Fills `row.diagnosis` and `row.breakdown`. `level` is that of the inputs that the row ran.
void diagnose(const Case& subject_case, InputLevel level, Purpose purpose, const Examinee& subject,
              Row& row);

}  // namespace convcheck
