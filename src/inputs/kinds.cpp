#include "inputs/kinds.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "harness/launch.hpp"

namespace convcheck {
namespace {

// Facts about one input, a bit for each.
enum Fact : unsigned {
  number = 1,  // Not a NaN.
  finite = 2,
  in_range = 4,
  normal = 8,  // In both formats, and so not zero.
  small = 16,  // Below 1.
  whole = 32,
  plus = 64,
  minus = 128,
  beyond = 256,  // The range.
  not_a_number = 512,
};

struct Kind {
  std::string_view name;
  unsigned facts;
};

constexpr std::array kinds{
    Kind{"a number", number},
    Kind{"finite", number | finite},
    Kind{"in range", number | finite | in_range},
    Kind{"normal and in range", number | finite | in_range | normal},
    Kind{"positive or +0", number | finite | plus},
    Kind{"negative or -0", number | finite | minus},
    Kind{"positive, normal and in range", number | finite | in_range | normal | plus},
    Kind{"negative, normal and in range", number | finite | in_range | normal | minus},
    Kind{"between -1 and 1", number | finite | small},
    Kind{"a whole number", number | finite | in_range | whole},
    Kind{"out of range", number | beyond},
    Kind{"a NaN", not_a_number}};

unsigned facts_of(const Conversion& conversion, u64 code) {
  const Format& from = conversion.from;
  const Exact<u64> value = decode(from, code);
  if (value.nan) return not_a_number;
  unsigned facts = number | (value.negative ? minus : plus);
  if (value.infinite) return facts | beyond;
  facts |= finite;
  if (value.significand == 0) return facts | in_range | small | whole;

  const Format& to = target(conversion);
  const int binade = value.exponent + value.leading_bit;
  // Away from zero, a value in range gives the same result with saturation as without.
  const Step wraps = outward({.to = to}, value.negative);
  Step clamps = wraps;
  clamps.saturation = Saturation::finite;
  const int top = is_integer(to) ? width(to) : max_exponent(to);
  const bool fits = binade <= top && (to.is_signed || !value.negative) &&
                    convert(from, wraps, code) == convert(from, clamps, code);
  facts |= fits ? in_range : beyond;
  if ((is_integer(from) || binade >= min_exponent(from)) &&
      (is_integer(to) || binade >= min_exponent(to))) {
    facts |= normal;
  }
  if (binade < 0) facts |= small;
  if (value.exponent + std::countr_zero(value.significand) >= 0) facts |= whole;
  return facts;
}

// For each call, the facts that hold for all its lanes.
std::vector<unsigned> shared_facts(const Calls& calls) {
  const Contract& contract = calls.contract();
  std::vector<unsigned> shared(calls.size(), ~0U);
  for (size_t call = 0; call < calls.size(); ++call) {
    for (int lane = 0; lane < contract.lane_count && shared[call] != 0; ++lane) {
      shared[call] &= facts_of(contract.conversion,
                               read_field(calls.operands(call), contract.lanes[lane].src_at,
                                          width(contract.conversion.from)));
    }
  }
  return shared;
}

}  // namespace

std::vector<std::pair<std::string_view, Calls>> calls_by_kind(const Calls& calls) {
  const std::vector<unsigned> shared = shared_facts(calls);
  std::vector<std::pair<std::string_view, Calls>> found;
  std::vector<std::pair<unsigned, size_t>> sizes{{0, calls.size()}};
  for (const Kind& kind : kinds) {
    Calls some = calls.where([&](size_t call) { return (kind.facts & ~shared[call]) == 0; });
    const auto is_same = [&](const auto& earlier) {
      return (earlier.first & ~kind.facts) == 0 && earlier.second == some.size();
    };
    if (some.size() == 0 || std::ranges::any_of(sizes, is_same)) continue;
    sizes.emplace_back(kind.facts, some.size());
    found.emplace_back(kind.name, std::move(some));
  }
  return found;
}

Calls calls_in_range(const Calls& calls) {
  const std::vector<unsigned> shared = shared_facts(calls);
  return calls.where([&](size_t call) { return (shared[call] & in_range) != 0; });
}

}  // namespace convcheck
