// Finds the rule that each subject really follows, and confirms it by running it as a case.
#pragma once

#include <string>

#include "cases/case.hpp"
#include "plan/options.hpp"
#include "support/error.hpp"

namespace convcheck {

struct Identification {
  std::string report;
  ExitCode exit_code = ExitCode::ok;
};

// The finished cases go to `output` or, if that is empty, end the report. Throws InputError.
Identification identify(const std::vector<Case>& cases, RunOptions options,
                        const std::filesystem::path& output);

}  // namespace convcheck
