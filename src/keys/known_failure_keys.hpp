#pragma once

#include "keys/values.hpp"

namespace convcheck {

const Keys<KnownFailure>& known_failure_keys();

// One entry, or a list of them.
void read_known_failures(const JsonValue& entries, std::vector<KnownFailure>& into);

// Null if there are none.
Json known_failures_json(const Case& subject_case);

}  // namespace convcheck
