#pragma once

#include <memory>

#include "check/spec.hpp"

namespace convcheck {

// Its calls are those of harness/spans.hpp.
std::unique_ptr<Sweep> elementwise_sweep(const Case& subject_case, const LoadedEntries& entries);

}  // namespace convcheck
