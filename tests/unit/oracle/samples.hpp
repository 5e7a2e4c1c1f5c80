// The formats, modes and inputs that the oracle's tests range over.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "convcheck/oracle.hpp"

namespace convcheck::testing {

using Generator = std::mt19937_64;

inline constexpr Rounding roundings[] = {Rounding::nearest_even,    Rounding::nearest_away,
                                         Rounding::toward_zero,     Rounding::toward_negative,
                                         Rounding::toward_positive, Rounding::odd,
                                         Rounding::stochastic};

std::vector<Format> named_formats();

// A float format of any shape that check_format admits.
Format random_format(Generator& generator);

// `step` under each saturation that check_step admits.
std::vector<Step> with_each_saturation(const Format& from, Step step);

std::vector<u64> all_codes(const Format& format);

// Ties and their neighbours at every bit position, at the exponents where either format changes
// behaviour. All codes of a format up to 8 bits wide.
std::vector<u64> boundary_codes(const Format& from, const Format& to);

// `count` of the boundary codes, and as many random ones.
std::vector<u64> sampled_codes(const Format& from, const Format& to, int count,
                               Generator& generator);

// Many are at or beside the point where some short tail carries.
std::vector<u32> random_words(std::size_t count, Generator& generator);

std::string step_text(const Format& from, const Step& step);

}  // namespace convcheck::testing
