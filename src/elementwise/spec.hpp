#pragma once

#include <memory>

#include "check/spec.hpp"

namespace convcheck {

// Each lane's result follows from its own input. The case must outlive it.
std::unique_ptr<Spec> elementwise_spec(const Case& subject_case);

}  // namespace convcheck
