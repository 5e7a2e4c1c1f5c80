// What each phase of a check found, and how that adds up to a row.
#pragma once

#include <set>
#include <vector>

#include "check/check_sweep.hpp"

namespace convcheck {

// Users pin a row's counts, so the way in which the parts add up must not change.
struct RowParts {
  explicit RowParts(const Contract& contract) : sweep{.faulty = Calls(contract)} {}

  Counts witnessed;
  Judgement directed;
  u64 excluded = 0;  // Directed calls outside the domain.
  SweepOutcome sweep;
  Judgement constants;     // Those that are right at run time.
  Judgement shapes;        // Of arrays.
  Judgement surroundings;  // Inputs that are right alone, and wrong in some company or place.
  Judgement repeats;  // Faults of inputs that a sweep has too. They count if nothing else does.
  std::vector<Finding> statistics;
  std::vector<Sample> samples;
  bool counts_shapes = false;  // See ArrayPlan.
  bool is_statistical = false;
  bool changed_fp_state = false;
  bool is_exhaustive = false;

  // A sweep that repeats the directed inputs stands for them, but for these faults.
  Counts beyond_sweep;
  bool sweep_repeats = false;
  // Kinds of fault that the sweep saw in some company only, so that it stands for those too.
  std::set<FindingKind> swept_in_company;

  // What `--inputs quick` counts.
  Counts quick_counts() const;
  // Sets all that a check decides, in a row that holds none of it yet.
  Row added_to(Row row) const;
};

}  // namespace convcheck
