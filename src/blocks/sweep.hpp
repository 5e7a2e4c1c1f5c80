#pragma once

#include <memory>

#include "check/spec.hpp"

namespace convcheck::blocks {

// Its calls are the blocks of harness/block_inputs.hpp, under each tensor scale in turn.
std::unique_ptr<Sweep> block_sweep(const Case& subject_case, const LoadedEntries& entries);

}  // namespace convcheck::blocks
