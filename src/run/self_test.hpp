// The cases with planted faults, by which a run tests its own sweeps.
#pragma once

#include <filesystem>
#include <vector>

#include "run/plan.hpp"

namespace convcheck {

std::vector<Case> load_self_tests(const std::filesystem::path& scratch);

// Writes the file that a Python self-test imports.
void unpack_self_test(const Case& self_test);

struct SelfTest {
  const Case* subject_case = nullptr;
  Compiler compiler = Compiler::automatic;

  auto operator<=>(const SelfTest&) const = default;  // NOLINT(modernize-use-nullptr)
};

// One for each kind of sweep and each compiler that these jobs of one device use.
std::vector<SelfTest> self_tests_for(const std::vector<Job>& jobs, DeviceKind device,
                                     const std::vector<Case>& all);

// A device that missed the planted faults may have missed others.
void withdraw_passes(const Row& self_test, std::vector<Row>& rows);

}  // namespace convcheck
