#include "samples.hpp"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "support/error.hpp"
#include "text/names.hpp"

namespace convcheck::testing {
namespace {

template <class Check>
bool admits(Check check) {
  try {
    check();
  } catch (const InputError&) {
    return false;
  }
  return true;
}

std::set<u64> edge_fractions(int bits) {
  std::set<u64> fractions{0};
  for (int at = 0; at < bits; ++at) {
    const u64 half = 1ULL << at;
    for (const u64 fraction : {half, half + 1, 3 * half, 3 * half - 1, 0 - half, 0 - half - 1}) {
      fractions.insert(fraction & low_bits(bits));
    }
  }
  return fractions;
}

std::set<int> edge_exponents(const Format& from, const Format& to) {
  const int least = is_integer(to) ? 0 : min_exponent(to) - to.fraction_bits;
  std::set<int> exponents;
  // Some are where a shift count reaches the size of a word.
  for (const int centre :
       {min_exponent(from), max_exponent(from), 0, from.fraction_bits, 32, 64,
        from.fraction_bits + 32, from.fraction_bits + 64, least, least - 32,
        least + from.fraction_bits - 32, least + from.fraction_bits - 64,
        is_integer(to) ? width(to) - 1 : max_exponent(to), least + to.fraction_bits}) {
    exponents.insert({centre - 2, centre - 1, centre, centre + 1});
  }
  return exponents;
}

}  // namespace

std::vector<Format> named_formats() {
  std::vector<Format> all;
  for (const auto name : format_names()) all.push_back(find_format(name).value_or(Format{}));
  return all;
}

Format random_format(Generator& generator) {
  const auto below = [&](int limit) { return static_cast<int>(generator() % limit); };
  while (true) {
    Format format{.exponent_bits = 1 + below(11), .specials = static_cast<Specials>(below(5))};
    const int fraction_choices[] = {below(4), below(53), 31 - format.exponent_bits, 52};
    format.fraction_bits = fraction_choices[below(4)];
    const int bias_choices[] = {0, below(3) - 1, below(40) - 20, below(2000) - 1000};
    format.bias = (1 << (format.exponent_bits - 1)) - 1 + bias_choices[below(4)];
    format.is_signed = below(4) != 0;
    format.has_zero = below(4) != 0;
    if (admits([&] { check_format(format); })) return format;
  }
}

std::vector<Step> with_each_saturation(const Format& from, Step step) {
  std::vector<Step> steps;
  for (const Saturation saturation :
       {Saturation::none, Saturation::finite, Saturation::keep_inf, Saturation::unit}) {
    step.saturation = saturation;
    if (admits([&] { check_step(from, step); })) steps.push_back(step);
  }
  return steps;
}

std::vector<u64> all_codes(const Format& format) {
  std::vector<u64> codes(1ULL << width(format));
  std::iota(codes.begin(), codes.end(), 0);
  return codes;
}

std::vector<u64> boundary_codes(const Format& from, const Format& to) {
  if (width(from) <= 8) return all_codes(from);
  std::vector<u64> codes{0};
  if (is_integer(from)) {
    for (int top = 0; top < width(from); ++top) {
      for (const u64 rest : edge_fractions(top)) {
        const u64 magnitude = 1ULL << top | rest;
        codes.insert(codes.end(), {magnitude, (0 - magnitude) & code_mask(from)});
      }
    }
    return codes;
  }
  const std::set<u64> fractions = edge_fractions(from.fraction_bits);
  for (const int exponent : edge_exponents(from, to)) {
    const int field = exponent + from.bias;
    if (field < 0 || field >= 1 << from.exponent_bits) continue;
    for (const u64 fraction : fractions) {
      const u64 magnitude = static_cast<u64>(field) << from.fraction_bits | fraction;
      codes.insert(codes.end(), {magnitude, magnitude | sign_bit(from)});
    }
  }
  return codes;
}

std::vector<u64> sampled_codes(const Format& from, const Format& to, int count,
                               Generator& generator) {
  const std::vector<u64> boundaries = boundary_codes(from, to);
  std::vector<u64> codes;
  for (int i = 0; i < count; ++i) {
    codes.push_back(boundaries[generator() % boundaries.size()]);
    codes.push_back(generator() & code_mask(from));
  }
  return codes;
}

std::vector<u32> random_words(std::size_t count, Generator& generator) {
  std::vector<u32> words(count);
  for (u32& word : words) {
    const u32 carry_point = ~0U << generator() % 32;
    const u32 choices[] = {0, carry_point, carry_point - 1, static_cast<u32>(generator())};
    word = choices[generator() % 4];
  }
  return words;
}

std::string step_text(const Format& from, const Step& step) {
  return fmt::format("{} to {}, {}, {}, relu {:d}, flush {:d}{:d}, integral {:d}, pzo {:d}",
                     format_name(from), format_name(step.to), rounding_name(step.rounding),
                     saturation_name(step.saturation), step.relu, step.flush_input,
                     step.flush_result, step.integral, step.positive_zero);
}

}  // namespace convcheck::testing
