// Phrases for diagnoses.
#pragma once

#include <string>

#include "diagnose/evidence.hpp"

namespace convcheck {

// "0x7f800001 (nan) gives 0x7c00 (inf)"
std::string conversion_instance(const Contract& contract, u64 in, u64 out);

// "f64 -> f32 -> f16 rz": each step, with the modes that do not go without saying.
std::string chain_text(const Conversion& conversion);

// "lane 3", "lanes 0, 2 and 4 to 7"
std::string lanes_phrase(LaneSet lanes);

}  // namespace convcheck
