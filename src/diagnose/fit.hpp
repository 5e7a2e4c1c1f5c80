// Finds the simplest variant of a case that gives one lane's results.
#pragma once

#include <optional>

#include "diagnose/edits.hpp"
#include "diagnose/evidence.hpp"

namespace convcheck {

struct Fit {
  Variant variant;
  std::vector<Cause> causes;
  std::vector<std::string> rivals;  // The deeds of other accounts, as simple, that fit as well.
};

// Both read the lane's results as conversions of the input that `rule` gives it.
std::optional<Fit> exact_fit(const Evidence& evidence, const Rule& rule, int lane);
Fit nearest_fit(const Evidence& evidence, const Rule& rule, int lane);

// What NaN inputs give, whether or not that is wrong; nothing if the evidence has none.
std::optional<Fit> nan_behaviour(const Evidence& evidence, const Rule& rule, int lane);

}  // namespace convcheck
