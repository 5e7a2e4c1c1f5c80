#include "run/self_test.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "arrays/kernel_image.hpp"
#include "cases/load.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"

namespace convcheck {

std::vector<Case> load_self_tests(const std::filesystem::path& scratch) {
  std::vector<Case> cases = load_embedded_cases("kernels/self_test.json");
  for (Case& one : cases) {
    ArraySubject& array = one.subject.array;
    if (one.subject.kind == SubjectKind::python) array.path = scratch / array.file;
  }
  return cases;
}

void unpack_self_test(const Case& self_test) {
  const ArraySubject& array = self_test.subject.array;
  replace_file(array.path, resource("kernels/" + array.file), Durability::best_effort);
}

std::vector<SelfTest> self_tests_for(const std::vector<Job>& jobs, DeviceKind device,
                                     const std::vector<Case>& all) {
  const auto named = [&](std::string_view sweep, std::string_view subject) {
    return &*std::ranges::find(all, fmt::format("{}/{}", sweep, subject), &Case::id);
  };
  std::set<SelfTest> tests;
  std::set<Compiler> compilers;
  for (const Job& job : jobs) {
    if (!can_run(job)) continue;
    const Target& target = job.target.value();
    const Subject& subject = job.subject_case->subject;
    const Compiler compiler =
        target.builder == Builder::nvcc ? Compiler::nvcc : Compiler::automatic;
    compilers.insert(compiler);
    if (subject.kind == SubjectKind::kernel && !job.subject_case->built_in &&
        needs_nvcc(subject.array, target.artifact)) {
      compilers.insert(Compiler::nvcc);
    }
    if (!is_swept(job)) continue;
    const char* in_arrays = device == DeviceKind::cpu ? "numpy" : "kernel";
    tests.insert(
        {named(job.spec->sweep_name(), takes_arrays(subject) ? in_arrays : "body"), compiler});
  }
  for (const Compiler compiler : compilers) {
    if (std::ranges::count(tests, compiler, &SelfTest::compiler) == 0)
      tests.insert({named("each_lane", "body"), compiler});
  }
  return {tests.begin(), tests.end()};
}

void withdraw_passes(const Row& self_test, std::vector<Row>& rows) {
  const std::string cause =
      self_test.findings.empty() ? self_test.message : self_test.findings.back().message;
  for (Row& row : rows) {
    if (row.device != self_test.device || (row.status != Status::pass && !row.known)) continue;
    row = {
        .case_id = row.case_id,
        .case_digest = row.case_digest,
        .device = row.device,
        .reason = Reason::self_test_failed,
        .message = "the faults planted on this device were not found as they should be: " + cause,
        .subject = row.subject};
  }
}

}  // namespace convcheck
