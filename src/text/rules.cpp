// Which formats and modes make sense, and the defaults.
#include <fmt/format.h>

#include "support/error.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

void insist(bool holds, const char* cause) {
  if (!holds) throw InputError(cause);
}

bool within(int number, int low, int high) { return low <= number && number <= high; }

}  // namespace

Saturation default_saturation(const Format& from, const Format& to) {
  const bool clamps = is_integer(to) ? !is_integer(from) : !has_nan(to);
  return clamps ? Saturation::finite : Saturation::none;
}

void check_format(const Format& format) {
  if (is_integer(format)) return;
  constexpr Format widest = formats::f64;
  insist(within(format.exponent_bits, 1, widest.exponent_bits),
         "a float format needs 1 to 11 exponent bits");
  insist(within(format.fraction_bits, 0, widest.fraction_bits),
         "a float format needs 0 to 52 fraction bits");
  // Rounding needs one spare bit in its word, and that word may have 32 bits.
  insist(format.is_signed || width(format) < 32, "an unsigned float format has at most 31 bits");
  insist(format.specials != Specials::ieee || format.fraction_bits > 0,
         "IEEE specials need a fraction bit, to tell NaN from infinity");
  insist(format.specials != Specials::nan_at_negative_zero || (format.is_signed && format.has_zero),
         "NaN can take the place of -0 only in a signed format that has a zero");
  insist(format.specials != Specials::p3109 || format.has_zero, "a P3109 format has a zero");
  // It is negative where the specials need more codes than there are.
  const auto largest = static_cast<long long>(largest_finite_code(format));
  insist(!format.has_zero || (largest >> format.fraction_bits) > 0,
         "the specials leave the format no normal value; add an exponent bit");
  insist(within(format.bias, -2 * widest.bias, 2 * widest.bias) &&
             max_exponent(format) <= max_exponent(widest) &&
             min_exponent(format) - format.fraction_bits >=
                 min_exponent(widest) - widest.fraction_bits,
         "with this bias some values lie outside the range of f64");
}

void check_step(const Format& from, const Step& step) {
  const Format& to = step.to;
  if (step.saturation == Saturation::unit) {
    if (is_integer(to)) {
      throw InputError(fmt::format(
          R"(saturation "unit" clamps floats to [0, 1]; use "finite" to clamp to the range of {})",
          format_name(to)));
    }
    if (!to.has_zero || !within(0, min_exponent(to), max_exponent(to))) {
      throw InputError(
          fmt::format(R"(saturation "unit" needs a target with a zero and a normal 1, unlike {})",
                      format_name(to)));
    }
  }
  if (step.relu && !to.has_zero) {
    throw InputError(fmt::format("relu gives zero, which {} does not have", format_name(to)));
  }
  if (step.rounding == Rounding::stochastic && is_integer(from) && is_integer(to)) {
    throw InputError(R"(nothing is rounded between two integer formats; leave out "rs")");
  }
}

}  // namespace convcheck
