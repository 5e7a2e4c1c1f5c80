// Faults between lanes: their order, sign extension in packing, and leaks.
#pragma once

#include <optional>

#include "diagnose/edits.hpp"
#include "diagnose/evidence.hpp"

namespace convcheck {

// Sets the lanes of `rule` to the routing and packing that the results show, and says what is
// wrong with them. It is a guess, until the whole rule has been compared.
std::vector<Cause> fit_routing(const Evidence& evidence, Rule& rule);

// Runs wrong results again with the other lanes changed, to see what they depend on.
// The kind is `unknown` if a result changes with no input changing.
std::optional<Cause> find_leaks(const Evidence& evidence, const Unexplained& wrong,
                                const CallRunner& run);

LaneSet only_lane(int lane);
int first_lane(LaneSet lanes);

}  // namespace convcheck
