// How a sweep's thread counts what it sees, and adds that to a shared tally.
#pragma once

#include "harness/target.hpp"

namespace convcheck {

// A thread takes its calls in rising order.
CONVCHECK_TARGET void note(FaultCount& faults, u64 index) {
  if (faults.count++ == 0) faults.inverted_first = ~index;
  faults.after_last = index + 1;
}

CONVCHECK_TARGET void publish(FaultCount& shared, const FaultCount& own) {
  if (own.count == 0) return;
  add_to(shared.count, own.count);
  raise_to(shared.inverted_first, own.inverted_first);
  raise_to(shared.after_last, own.after_last);
}

// Every thread must call it.
CONVCHECK_TARGET void publish(Tally& shared, const Tally& own) {
  add_together(shared.calls, own.calls);
  if (own.excluded != 0) add_to(shared.excluded, own.excluded);
  if (own.digest != 0) add_to(shared.digest, own.digest);
  if (own.wrong_results != 0) add_to(shared.wrong_results, own.wrong_results);
  publish(shared.mismatches, own.mismatches);
  publish(shared.clobbers, own.clobbers);
  publish(shared.overruns, own.overruns);
  publish(shared.unreproduced, own.unreproduced);
}

}  // namespace convcheck
