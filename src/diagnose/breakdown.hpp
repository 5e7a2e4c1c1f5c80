#pragma once

#include "diagnose/evidence.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The counts of `census`, with a witness for each class. `example_call` adds the call behind a
// class's plainest example; its other lanes are then made plain wherever the result stays wrong.
Breakdown breakdown_of(const Census& census, const Contract& contract, const CallRunner& run,
                       const std::function<Example(Calls&, int input_class)>& example_call);

}  // namespace convcheck
