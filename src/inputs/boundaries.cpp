#include "inputs/boundaries.hpp"

#include <algorithm>
#include <numeric>

#include "harness/spans.hpp"

namespace convcheck {
namespace {

// Shared out among the binades near the target's range.
constexpr u64 target_value_budget = 6'000;
constexpr u64 random_budget = 16'000;

// The magnitudes first | fraction, for every fraction of `fraction_bits` bits.
struct Binade {
  u64 first = 0;
  int fraction_bits = 0;
  int exponent = 0;
  bool is_extreme = false;  // The source's own lowest or highest.
};

std::vector<Binade> binades_of(const Format& from) {
  std::vector<Binade> binades;
  const bool integer = is_integer(from);
  // Integers and subnormals have one binade for each position of the leading bit.
  const int leading_bits = integer ? width(from) - (from.is_signed ? 1 : 0) : from.fraction_bits;
  const int lowest_exponent = integer ? 0 : min_exponent(from) - from.fraction_bits;
  if (from.has_zero) {
    binades.push_back({0, 0, lowest_exponent - 1});
    for (int bit = 0; bit < leading_bits; ++bit) {
      binades.push_back({1ULL << bit, bit, lowest_exponent + bit, bit == leading_bits - 1});
    }
  }
  const int fields = integer ? 0 : 1 << from.exponent_bits;
  for (int field = from.has_zero ? 1 : 0; field < fields; ++field) {
    binades.push_back({static_cast<u64>(field) << from.fraction_bits, from.fraction_bits,
                       field - from.bias, field <= 1 || field >= fields - 2});
  }
  return binades;
}

bool is_near(const Binade& binade, const Format& to) {
  if (is_integer(to)) return binade.exponent >= -3 && binade.exponent <= width(to) + 1;
  return binade.exponent >= min_exponent(to) - to.fraction_bits - 3 &&
         binade.exponent <= max_exponent(to) + 2;
}

// The fractions chosen in one binade.
class Fractions {
 public:
  explicit Fractions(const Binade& binade)
      : bits_(binade.fraction_bits), state_(mix(binade.first + 1)) {}

  void add_ends_and_middle() {
    add_around(0);
    add_around(low_bits(bits_) / 2 + 1);
    add(2);
    add(0 - 2ULL);
  }

  void add_lone_bits() {
    for (int bit = 0; bit < bits_; ++bit) {
      add(1ULL << bit);
      add(~(1ULL << bit));
      add(low_bits(bit));
      add(~low_bits(bit));
    }
  }

  void add_random(u64 count) {
    for (u64 i = 0; i < count; ++i) add(next_random());
  }

  // Values of a target that keeps `kept_bits`, and the midpoints between them.
  void add_ties(int kept_bits, u64 value_count) {
    const int dropped = bits_ - std::max(kept_bits, 0);
    if (dropped <= 0) return;
    const u64 half = 1ULL << (dropped - 1);
    const u64 last = low_bits(std::max(kept_bits, 0));
    for (u64 i = 0; i <= std::min(last, value_count); ++i) {
      const u64 kept = last <= value_count || i < 3 ? i : i < 6 ? last - (i - 3) : next_random();
      add_around(kept << dropped);
      add_around(kept << dropped | half);
    }
    // A lone sticky bit at each position, after an even and after an odd kept bit.
    const u64 even = next_random() & last & ~1ULL;
    for (int bit = 0; bit < dropped - 1; ++bit) {
      add(even << dropped | 1ULL << bit);
      add((even << dropped | half) + (1ULL << bit));
      add((last << dropped | half) - (1ULL << bit));
    }
  }

  const std::vector<u64>& sorted() {
    std::sort(fractions_.begin(), fractions_.end());
    fractions_.erase(std::unique(fractions_.begin(), fractions_.end()), fractions_.end());
    return fractions_;
  }

 private:
  void add(u64 fraction) { fractions_.push_back(fraction & low_bits(bits_)); }

  void add_around(u64 fraction) {
    add(fraction - 1);
    add(fraction);
    add(fraction + 1);
  }

  u64 next_random() { return mix(++state_); }

  int bits_;
  u64 state_;
  std::vector<u64> fractions_;
};

std::vector<u64> boundary_magnitudes(const Conversion& conversion) {
  const std::vector<Binade> binades = binades_of(conversion.from);
  const auto near_count = [&](const Format& to) {
    const auto near = [&](const Binade& binade) { return is_near(binade, to); };
    return static_cast<u64>(std::count_if(binades.begin(), binades.end(), near)) + 1;
  };
  std::vector<u64> sharers;
  sharers.reserve(max_steps);
  for (int i = 0; i < conversion.step_count; ++i)
    sharers.push_back(near_count(conversion.steps[i].to));

  std::vector<u64> magnitudes;
  for (const Binade& binade : binades) {
    Fractions fractions(binade);
    fractions.add_ends_and_middle();
    fractions.add_random(random_budget / binades.size() / 4 + 1);
    // Far outside the target's range, a shift count that wraps makes any bit matter.
    if (binade.is_extreme || binades.size() < 512) fractions.add_lone_bits();
    for (int i = 0; i < conversion.step_count; ++i) {
      const Step& step = conversion.steps[i];
      if (!is_near(binade, step.to)) continue;
      const u64 share = sharers[static_cast<size_t>(i)];
      fractions.add_random(random_budget / share);
      if (share < 128) fractions.add_lone_bits();
      const int kept_bits =
          step.integral ? binade.exponent : kept_fraction_bits(step.to, binade.exponent);
      fractions.add_ties(kept_bits, std::max<u64>(target_value_budget / share, 8));
    }
    for (const u64 fraction : fractions.sorted()) magnitudes.push_back(binade.first | fraction);
  }
  return magnitudes;
}

std::vector<u64> make_boundaries(const Conversion& conversion) {
  const Format& from = conversion.from;
  if (width(from) <= 16) {
    std::vector<u64> all(1ULL << width(from));
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::vector<u64> values = boundary_magnitudes(conversion);
  if (!from.is_signed) return values;
  const size_t positives = values.size();
  for (size_t i = 0; i < positives; ++i) {
    // The most negative integer takes the place of -0.
    const bool negates = is_integer(from) && values[i] != 0;
    values.push_back(negates ? (0 - values[i]) & low_bits(width(from))
                             : values[i] | sign_bit(from));
  }
  return values;
}

// Modes do not move the boundaries.
bool share_boundaries(const Conversion& a, const Conversion& b) {
  const auto alike = [](const Step& x, const Step& y) {
    return x.to == y.to && x.integral == y.integral;
  };
  return a.from == b.from &&
         std::equal(a.steps, a.steps + a.step_count, b.steps, b.steps + b.step_count, alike);
}

}  // namespace

std::vector<u64> RecentByBoundaries::find_or_make(const Conversion& conversion,
                                                  const std::function<std::vector<u64>()>& make) {
  constexpr size_t remembered = 32;
  for (const auto& [earlier, values] : recent_) {
    if (share_boundaries(earlier, conversion)) return values;
  }
  if (recent_.size() == remembered) recent_.pop_front();
  return recent_.emplace_back(conversion, make()).second;
}

std::vector<u64> boundary_values(const Conversion& conversion) {
  static RecentByBoundaries recent;
  return recent.find_or_make(conversion, [&] { return make_boundaries(conversion); });
}

}  // namespace convcheck
