#pragma once

#include <vector>

#include "harness/contract.hpp"

namespace convcheck {

// Some hundreds of the directed values under one setting, one for each class of boundary. Values
// of a class have one sign, lie alike between their neighbours in the target, and lie alike toward
// the ends of its range. The binades near 1 have one each too. A narrow source gives every value.
std::vector<u64> class_representatives(const Contract& contract, u32 setting_index);

}  // namespace convcheck
