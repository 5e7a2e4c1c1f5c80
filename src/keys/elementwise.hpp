// The keys of a case that converts each lane by itself.
#pragma once

#include "keys/values.hpp"

namespace convcheck {

// The groups, each in a file of its name.
const Keys<Contract>& conversion_keys();  // Formats and modes.
const Keys<Contract>& lane_keys();
const Keys<Contract>& random_bit_keys();
const Keys<Contract>& adjustment_keys();
const Keys<Contract>& input_keys();  // "nan" and "domain".

// All of them, in the order that they are written.
const Keys<Contract>& elementwise_keys();

// `subject` says which of them the case may have.
Contract read_elementwise(const JsonValue& entry, const Subject& subject);

// The conversion as it would be if this format or mode were stated for its only step.
Conversion with_key(Conversion conversion, const JsonValue& member);

}  // namespace convcheck
