// A rule for all of a subject's lanes, and the faults that it amounts to.
#pragma once

#include <optional>

#include "diagnose/fit.hpp"

namespace convcheck {

struct Explanation {
  Rule rule;
  std::vector<Cause> causes;
  std::vector<std::string> alternatives;
  LaneSet second_lanes;  // Those that follow the rule's second variant; never the majority.
};

// A rule that gives every result in the evidence.
std::optional<Explanation> full_explanation(const Evidence& evidence);

// The rule that comes nearest, judging by one lane. It may be the case's own, with no causes.
Explanation nearest_explanation(const Evidence& evidence, int lane);

// If the rule predicts nothing for NaNs or for overflow: a copy that makes the case's own demands
// there.
std::optional<Rule> with_gaps_closed(Rule rule, const Contract& declared);

// Whether a lane's result follows from another lane under the rule.
bool links_lanes(const Rule& rule, const Contract& declared);

// The nearest contract that a case can state, and whether it captures the whole rule.
struct Declaration {
  Contract contract;
  bool is_complete = false;
};
Declaration declaration_of(const Explanation& explanation, const Contract& declared);

}  // namespace convcheck
