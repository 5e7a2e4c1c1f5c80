// The oracle, in each of its three forms, against the MPFR reference.
#include <fmt/format.h>

#include <numeric>

#include "catch.hpp"
#include "convcheck/batch.hpp"
#include "reference.hpp"
#include "samples.hpp"

namespace convcheck::testing {
namespace {

using Catch::Matchers::Equals;

// Describes the first input on which a form of the oracle does not give `wanted`; else is empty.
std::string disagreement(const Conversion& conversion, const std::vector<u64>& codes,
                         const std::vector<u32>& random, const std::vector<u64>& wanted) {
  std::vector<u64> batch(codes.size());
  convert_batch(conversion, codes.data(), batch.data(), codes.size(), random.data());
  if (batch_detail::best_vectors() == batch_detail::Vectors::wide) {
    std::vector<u64> narrower(codes.size());
    batch_detail::convert_with(batch_detail::Vectors::usual, conversion, codes.data(),
                               narrower.data(), codes.size(), random.data());
    if (narrower != batch) FAIL("the two widths of vector disagree");
  }
  const bool fits = fits_32_bits(conversion);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const u64 wide = convert(conversion, codes[i], random[i]).code;
    const u64 narrow =
        fits ? convert(conversion, static_cast<u32>(codes[i]), random[i]).code : wide;
    if (wide != wanted[i] || narrow != wanted[i] || batch[i] != wanted[i]) {
      return fmt::format(
          "{}: {:#x} with random {:#x}: MPFR {:#x}, u64 {:#x}, u32 {:#x}, batch {:#x}",
          step_text(conversion.from, last_step(conversion)), codes[i], random[i], wanted[i], wide,
          narrow, batch[i]);
    }
  }
  return "";
}

void check_saturations(const Format& from, const Step& modes, const std::vector<u64>& codes,
                       const std::vector<u32>& random) {
  Reference reference(from, modes.to);
  std::vector<Reference::Rounded> rounded(codes.size());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    rounded[i] = reference.round(codes[i], modes, random[i]);
  }
  std::vector<u64> wanted(codes.size());
  for (const Step& step : with_each_saturation(from, modes)) {
    for (std::size_t i = 0; i < codes.size(); ++i) wanted[i] = reference.finish(rounded[i], step);
    REQUIRE_THAT(disagreement({from, 1, {step}}, codes, random, wanted), Equals(""));
  }
}

void check_roundings(const Format& from, Step modes, const std::vector<u64>& codes,
                     Generator& generator) {
  const std::vector<u32> random = random_words(codes.size(), generator);
  for (const Rounding rounding : roundings) {
    modes.rounding = rounding;
    check_saturations(from, modes, codes, random);
  }
}

Step with_flags(const Format& to, u64 flags) {
  return {.to = to,
          .relu = (flags & 1) != 0,
          .flush_input = (flags & 2) != 0,
          .flush_result = (flags & 4) != 0,
          .integral = (flags & 8) != 0,
          .positive_zero = (flags & 16) != 0};
}

std::vector<u64> reference_chain(const Conversion& conversion, std::vector<u64> codes,
                                 const std::vector<u32>& random) {
  for (int i = 0; i < conversion.step_count; ++i) {
    const Step& step = conversion.steps[i];
    Reference reference(i == 0 ? conversion.from : conversion.steps[i - 1].to, step.to);
    for (std::size_t k = 0; k < codes.size(); ++k) {
      codes[k] = reference.finish(reference.round(codes[k], step, random[k]), step);
    }
  }
  return codes;
}

void check_every_f32(const Step& step) {
  const Conversion conversion{formats::f32, 1, {step}};
  Generator generator(5);
  std::vector<u64> codes(1 << 16);
  const std::vector<u32> random = random_words(codes.size(), generator);
  for (u64 first = 0; first < 1ULL << 32; first += codes.size()) {
    std::iota(codes.begin(), codes.end(), first);
    REQUIRE_THAT(
        disagreement(conversion, codes, random, reference_chain(conversion, codes, random)),
        Equals(""));
  }
}

}  // namespace

TEST_CASE("MPFR agrees on all inputs up to 16 bits and on boundaries beyond, in every mode") {
  Generator generator(1);
  for (const Format& from : named_formats()) {
    for (const Format& to : named_formats()) {
      const auto codes = width(from) <= 16 ? all_codes(from) : boundary_codes(from, to);
      check_roundings(from, {to}, codes, generator);
    }
  }
}

TEST_CASE("MPFR agrees under every mix of relu, flushing and integral rounding, and under pzo") {
  Generator generator(2);
  for (const Format& from : named_formats()) {
    for (const Format& to : named_formats()) {
      if (is_integer(from) && is_integer(to) && width(from) != 8) continue;
      const auto codes = sampled_codes(from, to, 64, generator);
      for (u64 flags = 1; flags <= 16; ++flags) {
        check_roundings(from, with_flags(to, flags), codes, generator);
      }
    }
  }
}

TEST_CASE("MPFR agrees on described formats of every shape") {
  Generator generator(3);
  const std::vector<Format> named = named_formats();
  for (int round = 0; round < 1000; ++round) {
    const Format described = random_format(generator);
    Format sibling = described;  // A shared exponent field has a shortcut of its own.
    sibling.fraction_bits = std::min(described.fraction_bits, 1 + round % 4);
    for (const Format& other : {random_format(generator), named[round % named.size()], sibling}) {
      for (const auto& [from, to] : {std::pair{described, other}, std::pair{other, described}}) {
        const Step modes = with_flags(to, round % 3 == 0 ? generator() : 0);
        check_roundings(from, modes, sampled_codes(from, to, 100, generator), generator);
      }
    }
  }
}

TEST_CASE("MPFR agrees on chains of two to four steps") {
  Generator generator(4);
  const std::vector<Format> named = named_formats();
  for (int round = 0; round < 2000; ++round) {
    Conversion chain{named[generator() % named.size()], 2 + round % (max_steps - 1)};
    for (int i = 0; i < chain.step_count; ++i) {
      chain.steps[i] = {named[generator() % named.size()], roundings[generator() % 7],
                        generator() % 2 == 0 ? Saturation::none : Saturation::finite};
    }
    const auto codes = sampled_codes(chain.from, chain.steps[0].to, 101, generator);
    const auto random = random_words(codes.size(), generator);
    REQUIRE_THAT(disagreement(chain, codes, random, reference_chain(chain, codes, random)),
                 Equals(""));
  }
}

TEST_CASE("the comparison with MPFR notices a wrong tie rule") {
  const Conversion even{formats::f32, 1, {{formats::f16, Rounding::nearest_even}}};
  const Conversion away{formats::f32, 1, {{formats::f16, Rounding::nearest_away}}};
  const auto codes = boundary_codes(formats::f32, formats::f16);
  const std::vector<u32> random(codes.size());
  CHECK_FALSE(disagreement(away, codes, random, reference_chain(even, codes, random)).empty());
}

TEST_CASE("MPFR agrees on all 2^32 inputs, f32 to f16", "[.][slow][f16]") {
  check_every_f32({formats::f16});
}

TEST_CASE("MPFR agrees on all 2^32 inputs, f32 to bf16", "[.][slow][bf16]") {
  check_every_f32({formats::bf16});
}

TEST_CASE("MPFR agrees on all 2^32 inputs, f32 to e4m3", "[.][slow][e4m3]") {
  check_every_f32({formats::e4m3, Rounding::stochastic, Saturation::finite});
}

TEST_CASE("MPFR agrees on all 2^32 inputs, f32 to i32", "[.][slow][i32]") {
  check_every_f32({formats::i32, Rounding::toward_negative, Saturation::finite});
}

}  // namespace convcheck::testing
