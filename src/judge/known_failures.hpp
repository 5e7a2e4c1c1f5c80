#pragma once

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The case's known failures that apply to this device and way of loading.
std::vector<KnownFailure> known_failures_on(const Case& subject_case, const DeviceEntry& device,
                                            Load load);

// Whether its count is pinned for `exhaustive` and not for `quick`. The directed inputs alone then
// cannot tell it from another failure.
bool is_pinned_only_for_a_sweep(const KnownFailure& known);
// Whether the subject is then given no more inputs.
bool stops_its_row(const KnownFailure& known);

// Marks a row `known` if the case's known failures account for it exactly, or `unexpected_pass`.
void mark_known_failures(const Case& subject_case, const DeviceEntry& device, InputLevel level,
                         Load load, Row& row);

}  // namespace convcheck
