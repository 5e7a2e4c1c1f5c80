#pragma once

#include "blocks/subject.hpp"

namespace convcheck::blocks {

// Fills in the row of a block case, with its diagnosis. Returns the seconds that its sweep took.
double check_blocks(const Case& subject_case, InputLevel level, const Station& station, Row& row);

}  // namespace convcheck::blocks
