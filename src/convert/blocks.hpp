// `convert` to or from a block-scaled format.
#pragma once

#include "convert/calculator.hpp"

namespace convcheck {

bool names_a_block(const ConvertOptions& options);

// Throws InputError with the cause alone.
Calculator make_block_calculator(const ConvertOptions& options);

}  // namespace convcheck
