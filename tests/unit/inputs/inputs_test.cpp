#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "catch.hpp"
#include "harness/spans.hpp"
#include "inputs/boundaries.hpp"
#include "inputs/calls.hpp"

namespace convcheck {
namespace {

Contract dense_contract(const Format& from, const Format& to, int lanes = 1) {
  Contract contract{.conversion = {.from = from, .steps = {{.to = to}}},
                    .src_words = (lanes * width(from) + 31) / 32,
                    .lane_count = lanes};
  for (int lane = 0; lane < lanes; ++lane) contract.lanes[lane].src_at = lane * width(from);
  return contract;
}

bool all_differ(std::vector<u64> values) {
  std::sort(values.begin(), values.end());
  return std::adjacent_find(values.begin(), values.end()) == values.end();
}

TEST_CASE("no boundary comes twice") {
  for (const Format& from :
       {formats::f64, formats::f32, formats::tf32, formats::i32, formats::u64}) {
    CHECK(all_differ(boundary_values(dense_contract(from, formats::bf16).conversion)));
  }
}

TEST_CASE("f64 to f16 boundaries have a lone sticky bit at each position after a tie") {
  const std::vector<u64> values =
      boundary_values(dense_contract(formats::f64, formats::f16).conversion);
  std::set<int> positions;
  for (const u64 code : values) {
    const double value = std::bit_cast<double>(code);
    if (value < 1 || value >= 2) continue;
    const double above_tie = std::fmod(value, 0x1p-9) - 0x1p-11;  // The kept bit is even.
    int exponent = 0;
    if (std::frexp(above_tie, &exponent) == 0.5) positions.insert(exponent - 1);
  }
  for (int position = -52; position <= -12; ++position) CHECK(positions.contains(position));
}

TEST_CASE("f32 to e4m3 boundaries have every exponent, and the overflow tie with its neighbours") {
  const std::vector<u64> list =
      boundary_values(dense_contract(formats::f32, formats::e4m3).conversion);
  const std::set<u64> values(list.begin(), list.end());
  for (u64 sign_and_exponent = 0; sign_and_exponent < 512; ++sign_and_exponent) {
    CHECK(values.contains(sign_and_exponent << 23));
  }
  for (const float value : {std::nextafter(464.0F, 0.0F), 464.0F, std::nextafter(464.0F, 999.0F)}) {
    CHECK(values.contains(std::bit_cast<u32>(-value)));
  }
}

TEST_CASE("each of 64 lanes gets every 8-bit value, beside many values of the next lane") {
  const Case subject_case{.contract = dense_contract(formats::i8, formats::f16, 64)};
  const Calls calls = directed_calls(subject_case, InputLevel::quick).calls;
  for (int lane = 0; lane < 63; ++lane) {
    std::set<u64> alone;
    std::set<u64> with_next;
    for (size_t call = 0; call < calls.size(); ++call) {
      alone.insert(read_field(calls.operands(call), 8 * lane, 8));
      with_next.insert(read_field(calls.operands(call), 8 * lane, 16));
    }
    CHECK(alone.size() == 256);
    CHECK(with_next.size() > 20'000);
  }
}

TEST_CASE("a sweep gives each lane every span and every position") {
  for (const Contract& contract :
       {dense_contract(formats::f32, formats::f16, 3), dense_contract(formats::i8, formats::f16, 4),
        dense_contract(formats::i2, formats::f16, 9)}) {
    const int lane = sweep_kind(contract) == SweepKind::each_lane ? 2 : 0;
    std::vector<bool> seen(span_count(contract));
    for (u32 span = 0; span < seen.size(); ++span)
      seen.at(lane_run<u64>(contract, span, lane).base >> span_bits) = true;
    CHECK(std::count(seen.begin(), seen.end(), false) == 0);
  }
  for (int lane = 0; lane < max_lanes; ++lane) {
    std::set<u32> positions;
    for (u32 step = 0; step < span_length; ++step) positions.insert(lane_position(lane, step));
    CHECK(positions.size() == span_length);
    CHECK(lane_position(lane, 0) == 0);
  }
}

TEST_CASE("the 2^30 directed values of a 64-bit source are all different") {
  using formats::f64, formats::i64, formats::u64;
  for (const auto& [from, to] : {std::pair{f64, formats::f16},
                                 {f64, formats::f32},
                                 {f64, f64},
                                 {f64, formats::i32},
                                 {i64, formats::f32},
                                 {u64, f64}}) {
    const Contract contract = dense_contract(from, to);
    std::vector<std::pair<convcheck::u64, convcheck::u64>> ranges;
    bool fits = true;
    for (u32 span = 0; span < span_count(contract); ++span) {
      const auto run = lane_run<convcheck::u64>(contract, span, 0);
      ranges.emplace_back(code_at(run, 0), code_at(run, span_length - 1));
      fits = fits && std::popcount(ranges.back().first ^ ranges.back().second) == span_bits;
    }
    std::sort(ranges.begin(), ranges.end());
    const auto overlap = [](const auto& a, const auto& b) { return a.second >= b.first; };
    CHECK(fits);
    CHECK(ranges.size() * span_length == 1U << 30);
    CHECK(std::adjacent_find(ranges.begin(), ranges.end(), overlap) == ranges.end());
  }
}

}  // namespace
}  // namespace convcheck
