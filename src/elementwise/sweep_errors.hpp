#pragma once

#include <optional>

#include "check/spec.hpp"
#include "diagnose/evidence.hpp"

namespace convcheck {

// Counts the wrong results of a whole sweep by class, and those that `rule`, if there is one, does
// not give. Nothing if there was no sweep, the case has operands or random bits, or it would take
// too long.
std::optional<ErrorHistogram> count_sweep_errors(const Contract& contract, const Rule* rule,
                                                 Executor& subject,
                                                 const DiagnosisRequest& request);

}  // namespace convcheck
