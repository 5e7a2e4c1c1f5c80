#pragma once

#include <memory>

#include "check/spec.hpp"

namespace convcheck::blocks {

// A call converts one block, whose elements share a scale. The case must outlive it.
std::unique_ptr<Spec> block_spec(const Case& subject_case);

}  // namespace convcheck::blocks
