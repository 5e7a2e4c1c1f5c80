// Finds the simplest variant of a case that gives one lane's results.
#pragma once

#include <optional>

#include "diagnose/edits.hpp"
#include "diagnose/evidence.hpp"

namespace convcheck {

struct Fit {
  Variant variant;
  std::vector<Cause> causes;
  // Other explanations that are as simple and fit as well, each as a phrase that follows "It".
  std::vector<std::string> alternatives;
};

// Both take the lane's results to be conversions of the input that `rule` routes to it. The first
// must give every result; the second gives as many as it can.
std::optional<Fit> exact_fit(const Evidence& evidence, const Rule& rule, int lane);
Fit nearest_fit(const Evidence& evidence, const Rule& rule, int lane);

// What NaN inputs give, whether or not that is wrong; nothing if the evidence has none.
std::optional<Fit> nan_behaviour(const Evidence& evidence, const Rule& rule, int lane);

}  // namespace convcheck
