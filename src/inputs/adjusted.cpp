#include "inputs/adjusted.hpp"

#include <algorithm>
#include <functional>

#include "harness/expectation.hpp"

namespace convcheck {
namespace {

constexpr u64 edge_budget = 6'000;  // For each setting.
constexpr u64 scale_searches = 4'096;
constexpr u64 zero_point_calls = 1 << 16;

// Finds neighbouring codes with different results.
struct EdgeSearch {
  std::function<u64(u64)> result;
  std::vector<u64> found;  // Each such pair, and one more code on either side.

  // Up to `budget` of them. Of a last one, `lean` picks the lowest (< 0), the highest or any (0).
  void between(u64 low, u64 at_low, u64 high, u64 at_high, u64 budget, int lean) {
    if (high - low == 1) {
      found.insert(found.end(), {low - 1, low, high, high + 1});
      return;
    }
    const u64 middle = low + (high - low) / 2;
    const u64 at_middle = result(middle);
    if (at_middle == at_low) return between(middle, at_middle, high, at_high, budget, lean);
    if (at_middle == at_high) return between(low, at_low, middle, at_middle, budget, lean);
    const bool goes_low = lean != 0 ? lean < 0 : mix(middle) % 2 == 0;
    const u64 low_share = (budget + (goes_low ? 1 : 0)) / 2;
    if (low_share != 0) between(low, at_low, middle, at_middle, low_share, std::min(lean, 0));
    if (low_share != budget) {
      between(middle, at_middle, high, at_high, budget - low_share, std::max(lean, 0));
    }
  }

  // `anchors` rise. The first and last edge after each are always found: limits lie there.
  void among(const std::vector<u64>& anchors, u64 budget) {
    std::vector<u64> results(anchors.size());
    std::transform(anchors.begin(), anchors.end(), results.begin(), result);
    std::vector<size_t> changes;
    for (size_t i = 1; i < anchors.size(); ++i) {
      if (results[i] != results[i - 1]) changes.push_back(i);
    }
    for (const size_t i : changes) {
      for (const int lean : {-1, 1}) {
        between(anchors[i - 1], results[i - 1], anchors[i], results[i],
                lean < 0 ? budget / changes.size() + 1 : 1, lean);
      }
    }
  }
};

std::vector<u64> distinct_codes(const Format& from, std::vector<u64> codes) {
  for (u64& code : codes) code &= code_mask(from);
  std::ranges::sort(codes);
  codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
  return codes;
}

// The codes at which binades start, in rising order. An integer's are counted from its offset too.
std::vector<u64> binade_starts(const Format& from, long long offset) {
  std::vector<u64> codes{0, code_mask(from), sign_bit(from), sign_bit(from) - 1};
  const auto add_both_signs = [&](u64 magnitude) {
    if (!is_integer(from))
      return codes.insert(codes.end(), {magnitude, magnitude | sign_bit(from)});
    const auto zero = static_cast<u64>(offset);
    return codes.insert(codes.end(),
                        {magnitude, 0 - magnitude, zero + magnitude, zero - magnitude});
  };
  for (int bit = 0; bit < from.integer_bits + from.fraction_bits; ++bit)
    add_both_signs(1ULL << bit);
  for (u64 field = 1; field < 1ULL << from.exponent_bits; ++field) {
    add_both_signs(field << from.fraction_bits);
  }
  return distinct_codes(from, std::move(codes));
}

u64 adjusted_result(const Contract& contract, u64 code, Operands operands) {
  return adjusted_input(contract, code, operands).rounded(0).code;
}

}  // namespace

std::vector<u64> adjusted_boundaries(const Contract& contract, u32 setting_index,
                                     const std::vector<u64>& plain) {
  const Format& from = contract.conversion.from;
  if (!adjusts(contract.adjustment) || width(from) <= 16) return plain;
  const Operands operands = setting(contract, setting_index);
  const std::vector<u64> starts =
      binade_starts(from, contract.adjustment.bias + operands.zero_point);
  EdgeSearch search{[&](u64 code) { return adjusted_result(contract, code, operands); }};
  search.among(starts, edge_budget);

  std::vector<u64> codes = std::move(search.found);
  for (const u64 start : starts) codes.insert(codes.end(), {start - 1, start, start + 1});
  for (const u64 code : plain) {
    if (mix(code) % setting_count(contract) == setting_index) codes.push_back(code);
  }
  return distinct_codes(from, std::move(codes));
}

void add_open_operand_calls(const std::vector<u64>& plain, Calls& calls) {
  const Contract& contract = calls.contract();
  if (!contract.scales.open && !contract.zero_points.open) return;
  std::vector<u64> values{contract.domain.min};
  std::ranges::copy_if(plain, std::back_inserter(values),
                       [&](u64 code) { return in_domain(contract, code); });
  int least = 0;
  int most = 0;
  for (u32 i = 0; i < contract.zero_points.count; ++i) {
    least = std::min(least, setting(contract, i).zero_point);
    most = std::max(most, setting(contract, i).zero_point);
  }

  u64 state = 0;
  std::vector<u64> codes(static_cast<size_t>(contract.lane_count));
  const auto draw = [&] {
    for (u64& code : codes) code = values[mix(++state) % values.size()];
    Operands operands = setting(contract, static_cast<u32>(mix(++state)));
    if (contract.zero_points.open) {
      operands.zero_point =
          least + static_cast<int>(mix(++state) % static_cast<u64>(most - least + 1));
    }
    return operands;
  };
  for (u64 i = 0; contract.zero_points.open && i < zero_point_calls; ++i) {
    calls.set_operands(draw());
    calls.add(codes, state);
  }
  for (u64 i = 0; contract.scales.open && i < scale_searches; ++i) {
    Operands operands = draw();
    EdgeSearch search{[&](u64 scale) {
      operands.scale = static_cast<u32>(scale);
      return adjusted_result(contract, codes[i % codes.size()], operands);
    }};
    // From 2^-24 to 2^24, or a little less, so that the search takes another way each time.
    search.among({0x33800001 + mix(++state) % 0x800000, 0x4b7ffffe - mix(++state) % 0x800000}, 2);
    for (const u64 scale : search.found) {
      operands.scale = static_cast<u32>(scale);
      calls.set_operands(operands);
      calls.add(codes, state);
    }
  }
}

}  // namespace convcheck
