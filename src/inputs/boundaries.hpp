#pragma once

#include <vector>

#include "convcheck/oracle.hpp"

namespace convcheck {

// Source codes where conversions go wrong, with seeded random ones in every binade; every code of
// a source of up to 16 bits. No code comes twice, and neighbours in the list are near in value.
std::vector<u64> boundary_values(const Conversion& conversion);

}  // namespace convcheck
