#pragma once

#include <CLI/CLI.hpp>

#include "support/error.hpp"

namespace convcheck {

// Each function adds subcommands that, when chosen, run and set `exit_code`.

}  // namespace convcheck
