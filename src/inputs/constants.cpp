#include "inputs/constants.hpp"

#include <algorithm>
#include <bit>

#include "harness/expectation.hpp"

namespace convcheck {
namespace {

std::vector<u64> special_floats(const Format& from) {
  const u64 least_normal = 1ULL << from.fraction_bits;
  std::vector<u64> magnitudes{0, 1, least_normal - 1, least_normal};
  const auto add_numbers = [&](std::initializer_list<double> numbers) {
    const Step step{.to = from, .saturation = Saturation::finite};
    for (const double number : numbers) {
      magnitudes.push_back(convert(formats::f64, step, std::bit_cast<u64>(number)));
    }
  };
  add_numbers({0.5, 1, 1.5, 2.5});
  magnitudes.push_back(largest_finite_code(from));
  if (has_infinity(from)) magnitudes.push_back(infinity_code(from));
  const u64 top_exponent = magnitude_mask(from) & ~(least_normal - 1);
  for (const u64 payload : {1ULL, least_normal / 2, ~0ULL, 0x5555555555555555ULL}) {
    magnitudes.push_back(top_exponent | (payload & (least_normal - 1)));
  }
  add_numbers({0x1p7, 0x1p8, 0x1p15, 0x1p16, 0x1p31, 0x1p63});

  std::vector<u64> codes;
  for (const u64 magnitude : magnitudes) {
    codes.push_back(magnitude);
    codes.push_back(magnitude | sign_bit(from));
  }
  return codes;
}

// The limits of each width, and the first integers that f16, bf16, f32 and f64 cannot hold.
std::vector<u64> special_integers(const Format& from) {
  std::vector<u64> magnitudes{0, 1, 0x801, 0x803, 0x1010001, 0x1000003, 0x20000000000001};
  for (const int bits : {7, 8, 15, 16, 31, 32, 63}) {
    magnitudes.push_back(low_bits(bits));
    magnitudes.push_back(1ULL << bits);
  }
  std::vector<u64> codes;
  for (const u64 magnitude : magnitudes) {
    codes.push_back(magnitude & low_bits(width(from)));
    codes.push_back((0 - magnitude) & low_bits(width(from)));
  }
  return codes;
}

// Never empty.
std::vector<u64> distinct_in_domain(const Contract& contract, const std::vector<u64>& codes) {
  std::vector<u64> values;
  for (const u64 code : codes) {
    if (in_domain(contract, code) && std::ranges::count(values, code) == 0) values.push_back(code);
  }
  if (values.empty()) values.push_back(contract.domain.min);
  return values;
}

}  // namespace

std::vector<u64> special_values(const Contract& contract) {
  const Format& from = contract.conversion.from;
  return distinct_in_domain(contract,
                            is_integer(from) ? special_integers(from) : special_floats(from));
}

Calls constant_calls(const Case& subject_case) {
  const Contract& contract = subject_case.contract;
  const std::vector<u64> values = subject_case.constants.empty()
                                      ? special_values(contract)
                                      : distinct_in_domain(contract, subject_case.constants);
  Calls calls(contract);
  std::vector<u64> codes(static_cast<size_t>(contract.lane_count));
  for (size_t first = 0; first < values.size(); first += codes.size()) {
    for (size_t lane = 0; lane < codes.size(); ++lane)
      codes[lane] = values[(first + lane) % values.size()];
    calls.set_operands(setting(contract, static_cast<u32>(calls.size())));
    calls.add(codes, first);
  }
  return calls;
}

}  // namespace convcheck
