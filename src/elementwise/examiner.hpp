#pragma once

#include <optional>

#include "check/spec.hpp"
#include "diagnose/evidence.hpp"

namespace convcheck {

// Counts the wrong results of a whole sweep by class, and those that `rule`, if there is one, does
// not give. Nothing where that is not to be had.
std::optional<ErrorHistogram> examine_sweep(const Contract& contract, const Rule* rule,
                                            Executor& subject, const DiagnosisRequest& request);

}  // namespace convcheck
