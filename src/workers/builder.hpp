#pragma once

#include "plan/plan.hpp"
#include "support/channel.hpp"

namespace convcheck {

// Builds modules on request. A builder never runs a subject, so no subject can spoil the cache.
void serve_builds(Channel& channel, const RunContext& context, const Plan& plan);

}  // namespace convcheck
