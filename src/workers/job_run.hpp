#pragma once

#include "plan/plan.hpp"
#include "workers/messages.hpp"

namespace convcheck {

// Takes job number `index` from its loaded module to its row, and sends the row so far after each
// phase. Returns the message with the final row.
Message run_job(const Channel& channel, const RunContext& context, const Plan& plan, size_t index,
                const LoadedEntries& entries);

}  // namespace convcheck
