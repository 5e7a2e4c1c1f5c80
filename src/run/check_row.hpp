#pragma once

#include "run/plan.hpp"
#include "run/subject.hpp"

namespace convcheck {

// Runs every check that the job's level asks for. Throws SubjectFault and DeviceError.
Row check_row(const Job& job, LoadedSubject& subject);

}  // namespace convcheck
