#include "run/two_builds.hpp"

#include "catch.hpp"
#include "ledger/verdict.hpp"

namespace convcheck {
namespace {

Row row_that_is(RowVerdict verdict, std::uint64_t wrong = 1) {
  if (verdict == RowVerdict::unverified) return {.reason = Reason::device_error};
  Row row{.status = Status::pass,
          .unexpected_pass = verdict == RowVerdict::unexpected_pass,
          .inputs = 9};
  if (verdict == RowVerdict::pass || verdict == RowVerdict::unexpected_pass) return row;
  row.status = Status::fail;
  row.known = verdict == RowVerdict::known_failure;
  row.failures[FindingKind::value] = row.digest = wrong;
  row.findings.push_back({});
  return row;
}

Row joined(const Row& plain, const Row& specific) {
  return joined_row({"sm_100", plain}, {"sm_100a", specific});
}

TEST_CASE("a row of two builds has the worse verdict, in either order", "[run]") {
  using enum RowVerdict;
  const auto [better, worse] = GENERATE(
      std::pair{pass, failure}, std::pair{pass, unverified}, std::pair{pass, known_failure},
      std::pair{known_failure, failure}, std::pair{known_failure, unverified},
      std::pair{unverified, failure}, std::pair{unexpected_pass, known_failure},
      std::pair{unexpected_pass, unexpected_pass}, std::pair{pass, pass});
  CHECK(verdict_of(joined(row_that_is(better), row_that_is(worse))) == worse);
  CHECK(verdict_of(joined(row_that_is(worse), row_that_is(better))) == worse);
}

TEST_CASE("a change in either build changes the row of both", "[run]") {
  const auto both = [](std::uint64_t plain, std::uint64_t specific) {
    return joined(row_that_is(RowVerdict::known_failure, plain),
                  row_that_is(RowVerdict::known_failure, specific));
  };
  CHECK(both(5, 5).failures[FindingKind::value] == 5);
  CHECK(both(5, 2).failures[FindingKind::value] == 7);
  CHECK(both(5, 3).failures[FindingKind::value] == 8);
  CHECK(both(5, 2).digest != both(2, 5).digest);
}

}  // namespace
}  // namespace convcheck
