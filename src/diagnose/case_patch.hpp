// The keys of a case as a JSON object, to compare, to change and to print.
#pragma once

#include <string>

#include "cases/case.hpp"
#include "ledger/ledger.hpp"
#include "support/json_text.hpp"

namespace convcheck {

// Where a step of `via` has the default modes, leaves just its format's name.
void shorten_via(const Conversion& conversion, Json& keys);

// Sets `declare` and `case_patch` to the keys that turn one contract into the other, if any do.
void declare_changes(const Contract& before, const Contract& after, Diagnosis& diagnosis);

// The case, with the rule that a diagnosis's `case_patch` states. Throws InputError.
Case with_patch(Case subject_case, const std::string& case_patch);

}  // namespace convcheck
