#include "inputs/classes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>
#include <utility>

#include "harness/spans.hpp"
#include "inputs/boundaries.hpp"
#include "inputs/calls.hpp"

namespace convcheck {
namespace {

// A class's number, built up from facts that each take one of a few values.
class ClassNumber {
 public:
  ClassNumber& add(int fact, int least, int most) {
    number_ = number_ * static_cast<size_t>(most - least + 1) +
              static_cast<size_t>(std::clamp(fact, least, most) - least);
    return *this;
  }
  ClassNumber& add(bool fact) { return add(fact ? 1 : 0, 0, 1); }

  size_t number() const { return number_; }

 private:
  size_t number_ = 0;
};

class ClassSet {
 public:
  // True the first time.
  bool insert(const ClassNumber& one) {
    if (one.number() >= seen_.size()) seen_.resize(2 * one.number() + 1);
    return std::exchange(seen_[one.number()], 1) == 0;
  }

 private:
  std::vector<char> seen_;
};

// From 0, where nothing is dropped, through 3 for a tie, to 5. 2 and 4 are a tie's neighbours.
int place_between_neighbours(u64 significand, int dropped) {
  if (dropped <= 0) return 0;
  if (dropped >= word_bits<u64>) return 1;
  const u64 tail = significand & low_bits(dropped);
  const u64 half = u64{1} << (dropped - 1);
  if (tail == 0) return 0;
  if (tail == half) return 3;
  return tail < half ? (tail == half - 1 ? 2 : 1) : (tail == half + 1 ? 4 : 5);
}

// The classes of the values that go into one step.
class RoundingClasses {
 public:
  // True for the first value of each class.
  bool insert(const Exact<u64>& value, const Step& step) {
    const int binade = value.exponent + value.leading_bit;
    if (binade != binade_) enter(binade, step);
    const int dropped = value.leading_bit - kept_bits_;
    const u64 kept = dropped >= word_bits<u64> ? 0 : value.significand >> larger(dropped, 0);
    return seen_.insert(ClassNumber(of_binade_)
                            .add(place_between_neighbours(value.significand, dropped), 0, 5)
                            .add(kept % 2 == 1)
                            .add((kept & (kept + 1)) == 0)  // Rounding up would carry.
                            .add(value.negative));
  }

 private:
  void enter(int binade, const Step& step) {
    const Format& to = step.to;
    binade_ = binade;
    kept_bits_ = step.integral ? binade : kept_fraction_bits(to, binade);
    of_binade_ = ClassNumber()
                     .add(kept_bits_, -3, 1)
                     .add(binade - (is_integer(to) ? 0 : min_exponent(to)), -2, 1)
                     .add(binade - (is_integer(to) ? width(to) - 1 : max_exponent(to)), -2, 2);
  }

  ClassSet seen_;
  std::optional<int> binade_;
  int kept_bits_ = 0;
  ClassNumber of_binade_;
};

ClassNumber source_class(const Format& from, u64 code, const Exact<u64>& value) {
  constexpr int binades_near_one = 32;
  const bool is_number = !value.nan && !value.infinite && value.significand != 0;
  const u64 payload = value.nan ? code & low_bits(from.fraction_bits) : 0;
  return ClassNumber()
      .add(is_number ? value.exponent + value.leading_bit : 0, -binades_near_one, binades_near_one)
      .add(value.nan        ? 0
           : value.infinite ? 1
           : !is_number     ? 2
                            : 3,
           0, 3)
      .add(is_number && !is_integer(from) && value.leading_bit < from.fraction_bits)
      .add(payload == 0 ? 0 : 1 + 4 * highest_bit(payload) / from.fraction_bits, 0, 4)
      .add(payload != 0 && payload == low_bits(from.fraction_bits))
      .add((code & sign_bit(from)) != 0);
}

std::vector<u64> find_representatives(const Contract& contract, u32 setting_index) {
  const Conversion& conversion = contract.conversion;
  std::vector<u64> values = directed_values(contract, setting_index);
  if (width(conversion.from) <= 8) return values;

  const Operands operands = setting(contract, setting_index);
  const bool is_adjusted = adjusts(contract.adjustment);
  ClassSet of_source;
  std::array<RoundingClasses, max_steps> of_steps;
  Exact<u64> last{.nan = true};
  std::erase_if(values, [&](u64 code) {
    Exact<u64> value = decode(conversion.from, code);
    // Neighbours in the list mostly share a binade, and so this class.
    const auto place = [](const Exact<u64>& one) {
      return std::tuple(one.exponent, one.leading_bit, one.negative, one.infinite,
                        one.significand == 0);
    };
    bool is_new = (value.nan || last.nan || place(value) != place(last)) &&
                  of_source.insert(source_class(conversion.from, code, value));
    last = value;
    // A scale or an offset moves the boundaries, so there it is the last step's input that counts.
    if (is_adjusted) value = adjusted_input(contract, code, operands).pending.value;
    if (value.nan || value.infinite || value.significand == 0) return !is_new;
    for (int step = is_adjusted ? conversion.step_count - 1 : 0; step < conversion.step_count;
         ++step) {
      is_new |= of_steps.at(step).insert(value, conversion.steps[step]);
    }
    return !is_new;
  });
  return values;
}

}  // namespace

std::vector<u64> class_representatives(const Contract& contract, u32 setting_index) {
  if (contract.domain.bounded || adjusts(contract.adjustment))
    return find_representatives(contract, setting_index);
  static RecentByBoundaries recent;
  return recent.find_or_make(contract.conversion,
                             [&] { return find_representatives(contract, setting_index); });
}

}  // namespace convcheck
