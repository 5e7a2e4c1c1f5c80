// Which inputs are run and which outputs are accepted, by the CPU and by a sweep alike.
#include "catch.hpp"
#include "harness/block_judge.hpp"
#include "harness/expectation.hpp"

namespace convcheck {

TEST_CASE("a domain holds both of its ends and nothing beyond them") {
  // From -1 to 2.
  const Contract contract{.conversion = {formats::f16}, .domain = {true, 0xbc00, 0x4000}};
  for (const u32 code : {0xbc00, 0x8000, 0x0000, 0x4000}) CHECK(in_domain(contract, code));
  for (const u32 code : {0xbc01, 0x4001, 0x7c00, 0x7e00}) CHECK_FALSE(in_domain(contract, code));
}

TEST_CASE("one NaN stands for another unless a pattern is stated") {
  Contract contract{.conversion = {formats::f32, 1, {{formats::f16}}}};
  const auto is_accepted = [&](u32 got) {
    return accepts(contract, expect<u32, false, false, false>(contract, 0, 0x7fc00000, 0), got);
  };
  CHECK(is_accepted(0xfe01));
  CHECK_FALSE(is_accepted(0x7c00));
  contract.nan = NanRule::pattern;
  contract.nan_pattern = 0x7e00;
  CHECK(is_accepted(0x7e00));
  CHECK_FALSE(is_accepted(0xfe01));
}

TEST_CASE("only a NaN stands for a NaN in a block") {
  CHECK(blocks::allows({0x7f}, formats::e4m3, 0xff));
  CHECK_FALSE(blocks::allows({0x7f}, formats::e4m3, 0x7e));
}

}  // namespace convcheck
