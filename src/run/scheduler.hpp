// Hands a plan's modules to workers, and turns whatever becomes of them into rows.
#pragma once

#include <functional>
#include <memory>

#include "run/child.hpp"
#include "run/interruption.hpp"
#include "run/plan.hpp"
#include "run/source_record.hpp"

namespace convcheck {

struct Timing {
  double row_seconds = 0;
  double sweep_seconds = 0;
  double diagnosis_seconds = 0;  // On the device's own clock.
};

using RowSink = std::function<void(const Job&, Row, Timing)>;

// Gives `sink` one row for each job, unless it is interrupted, in which case it returns false.
// Notes in the plan any GPU that could not be opened. `scout` may be null.
bool execute(const Setting& setting, Plan& plan, std::unique_ptr<Child> scout,
             const Interruption& interruption, const RowSink& sink, SourceRecord& sources);

}  // namespace convcheck
