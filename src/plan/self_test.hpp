// The cases with planted faults, by which a run tests its own sweeps.
#pragma once

#include <filesystem>
#include <vector>

#include "plan/job.hpp"

namespace convcheck {

std::vector<Case> load_self_tests(const std::filesystem::path& scratch);

// Writes the file that a Python self-test imports, and does nothing for the others.
void unpack_self_test(const Case& self_test);

// One for each kind of sweep and each compiler that these jobs of one device use, unless it has
// passed already.
std::vector<Job> self_tests_for(const std::vector<Job>& jobs, size_t index,
                                const DeviceEntry& device, const RunContext& context);

SelfTestName name_of_self_test(const Job& job);

// A device that missed the planted faults may have missed others.
void withdraw_passes(const Row& self_test, std::vector<Row>& rows);

}  // namespace convcheck
