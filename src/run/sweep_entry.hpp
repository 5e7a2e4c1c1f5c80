#pragma once

#include <string>
#include <vector>

#include "device/module.hpp"

namespace convcheck {

// A module's `sweep` entry for one of its subjects.
class SweepEntry {
 public:
  SweepEntry(Module& module, size_t number, const Contract& contract);

  // Adds what it saw to `sum`, and returns the device's seconds.
  double add_spans(u32 spans, const SpanArrays& arrays, Tally& sum,
                   SweepTask task = SweepTask::check) const;

 private:
  Module& module_;
  std::string name_;
  std::vector<u32> answers_;
};

}  // namespace convcheck
