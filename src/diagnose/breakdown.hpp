#pragma once

#include "diagnose/evidence.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The histogram's counts, with a witness for each class. `add_witness_call` adds the call that
// holds a class's simplest input. Its other lanes are then zeroed wherever the result stays wrong.
Breakdown breakdown_of(const ErrorHistogram& histogram, const Contract& contract,
                       const CallRunner& run,
                       const std::function<WitnessKey(Calls&, int input_class)>& add_witness_call);

}  // namespace convcheck
