#include "convert/explanation.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

using Notes = std::vector<std::string>;

// A long double holds every value, neighbour and tie that is printed.
std::string number_text(long double number) {
  const auto as_double = static_cast<double>(number);
  const bool is_long_integer = std::abs(number) > 0x1p53L && std::abs(number) <= 0x1p64L;
  if (is_long_integer) return fmt::format("{:.0f}", number);
  return as_double == number ? fmt::format("{}", as_double) : fmt::format("{}", number);
}

long double signed_number(const Exact<u64>& value) {
  const long double magnitude =
      std::ldexp(static_cast<long double>(value.significand), value.exponent);
  return value.negative ? -magnitude : magnitude;
}

std::string kind_of(const Format& format, u64 code) {
  if (is_nan(format, code)) return fmt::format("NaN, as {} has no infinity", format_name(format));
  if (is_infinite(format, code)) return "infinity";
  return decode(format, code).negative ? "the lowest finite value" : "the largest finite value";
}

std::string nan_note(const Step& step) {
  if (step.saturation == Saturation::unit) return "saturation unit: NaN gives +0";
  if (has_nan(step.to)) return "NaN stays NaN; its sign and payload are not specified";
  return fmt::format("{} has no NaN, so this result is only a convention", format_name(step.to));
}

std::string overflow_note(const Step& step, u64 result, bool infinite) {
  const std::string_view saturation = saturation_name(step.saturation);
  if (!is_integer(step.to)) {
    return fmt::format("{} under {} and saturation {} gives {}", infinite ? "infinity" : "overflow",
                       rounding_name(step.rounding), saturation, kind_of(step.to, result));
  }
  if (infinite) return "infinity clamps to the end of the range";
  return fmt::format("out of range: saturation {} {}", saturation,
                     step.saturation == Saturation::none ? "keeps the low bits" : "clamps");
}

std::string rule_note(const Step& step, bool on_tie, long double tail, u32 random) {
  switch (step.rounding) {
    case Rounding::nearest_even:
      if (!on_tie) return "the nearer neighbour";
      if (!is_integer(step.to) && step.to.fraction_bits == 0 && !exponent_gives_parity(step.to)) {
        return "with no fraction bit, a tie between powers of two goes away from zero";
      }
      return "a tie goes to the even neighbour";
    case Rounding::nearest_away:
      return on_tie ? "a tie goes away from zero" : "the nearer neighbour";
    case Rounding::toward_zero: return "the neighbour toward zero";
    case Rounding::toward_negative: return "the lower neighbour";
    case Rounding::toward_positive: return "the upper neighbour";
    case Rounding::odd: return "the odd neighbour";
    case Rounding::stochastic:
      return fmt::format("away from zero if the dropped {} and the random {} add up to 1",
                         number_text(tail), std::ldexp(random, -32));
  }
  return {};
}

class StepExplanation {
 public:
  StepExplanation(const Format& from, const Step& step, u64 code, u32 random)
      : from_(from), step_(step), code_(code), random_(random), value_(decode(from, code)) {}

  u64 result() const { return convert(from_, step_, code_, random_); }

  Notes notes() {
    if (value_.nan) return {nan_note(step_)};
    if (step_.saturation == Saturation::unit &&
        (value_.negative || value_.infinite || signed_number(value_) > 1)) {
      return {"saturation unit clamps to [+0, 1]"};
    }
    if (step_.relu && value_.negative) return {"relu: a negative input gives +0"};
    if (value_.negative && !is_integer(step_.to) && !step_.to.is_signed) {
      notes_.push_back(
          fmt::format("{} has no sign, and takes the magnitude", format_name(step_.to)));
      value_.negative = false;
    }
    if (value_.infinite) {
      notes_.push_back(overflow_note(step_, result(), true));
      return notes_;
    }
    if (step_.flush_input && value_.significand != 0 &&
        value_.significand >> from_.fraction_bits == 0) {
      notes_.emplace_back("ftz: a subnormal input counts as zero");
      value_ = with_magnitude(value_, u64{0}, value_.exponent);
    }
    // Where the target's own spacing is above 1, `integral` makes a rounding of its own.
    if (step_.integral && spacing() > 0 && value_.exponent < 0) {
      value_ = on_grid(0, step_.rounding);
      notes_.push_back("integral: first rounded to " + number_text(signed_number(value_)));
    }
    note_finite();
    if (step_.positive_zero && value_.negative && result() == 0)
      notes_.emplace_back("pzo: -0 becomes +0");
    return notes_;
  }

 private:
  int top() const { return value_.exponent + value_.leading_bit; }

  // The exponent of the target's spacing around the value.
  int spacing() const {
    if (is_integer(step_.to)) return 0;
    const int own = larger(top(), min_exponent(step_.to)) - step_.to.fraction_bits;
    return step_.integral ? larger(own, 0) : own;
  }

  Exact<u64> on_grid(int exponent, Rounding mode) const {
    const int dropped = larger(exponent - value_.exponent, 0);
    // Whole numbers have their own parity.
    const bool is_whole = step_.integral && exponent == 0;
    const u64 offset = is_whole ? 0 : parity_offset_in<u64>(step_.to, exponent);
    return with_magnitude(
        value_, drop_bits(value_.significand, dropped, mode, value_.negative, random_, offset),
        value_.exponent + dropped);
  }

  // The value on the target's grid, as though the grid had no end.
  long double rounded(Rounding mode) const { return signed_number(on_grid(spacing(), mode)); }

  bool in_range(long double number) const {
    const Format& to = step_.to;
    const long double largest = signed_number(decode(to, largest_finite_code(to)));
    const long double lowest = is_integer(to) ? signed_number(decode(to, sign_bit(to))) : -largest;
    return lowest <= number && number <= largest;
  }

  std::string neighbour_text(Rounding mode) const {
    const long double number = rounded(mode);
    if (!in_range(number)) return fmt::format("{} (out of range)", number_text(number));
    const Step directed{.to = step_.to, .rounding = mode, .integral = step_.integral};
    const u64 code = convert(from_, directed, code_);
    return fmt::format("{} ({})", decimal_text(step_.to, code), pattern_text(step_.to, code));
  }

  void note_rounding() {
    const long double exact = signed_number(value_);
    const long double lower = rounded(Rounding::toward_negative);
    const long double upper = rounded(Rounding::toward_positive);
    if (lower == upper) {
      if (in_range(exact)) notes_.emplace_back("exact");
      return;
    }
    const long double tie = (lower + upper) / 2;
    const long double tail = std::abs(exact - rounded(Rounding::toward_zero)) / (upper - lower);
    notes_.push_back(fmt::format("between {} and {}, {} the tie at {}",
                                 neighbour_text(Rounding::toward_negative),
                                 neighbour_text(Rounding::toward_positive),
                                 exact == tie  ? "on"
                                 : exact < tie ? "below"
                                               : "above",
                                 number_text(tie)));
    notes_.push_back(fmt::format("{}: {}", rounding_name(step_.rounding),
                                 rule_note(step_, exact == tie, tail, random_)));
  }

  void note_finite() {
    const Format& to = step_.to;
    if (!to.has_zero && (value_.significand == 0 || top() < min_exponent(to))) {
      notes_.push_back(fmt::format("{} has no zero; below its least value, it gives that value",
                                   format_name(to)));
      return;
    }
    if (in_range(rounded(Rounding::toward_zero))) note_rounding();
    const long double chosen = rounded(step_.rounding);
    if (!in_range(chosen)) {
      notes_.push_back(overflow_note(step_, result(), false));
    } else if (chosen != signed_number(decode(to, result()))) {
      notes_.emplace_back("ftz: a subnormal result becomes zero");
    }
  }

  Format from_;
  Step step_;
  u64 code_;
  u32 random_;
  Exact<u64> value_;
  Notes notes_;
};

}  // namespace

std::string labelled_value(const Format& format, u64 code) {
  return fmt::format("{} ({} {})", decimal_text(format, code), format_name(format),
                     pattern_text(format, code));
}

std::string explain_conversion(const Conversion& conversion, u64 code, u32 random) {
  std::string text;
  Format from = conversion.from;
  for (int i = 0; i < conversion.step_count; ++i) {
    const Step& step = conversion.steps[i];
    StepExplanation explanation(from, step, code, random);
    const u64 result = explanation.result();
    text += fmt::format("{} -> {}\n", labelled_value(from, code), labelled_value(step.to, result));
    for (const std::string& note : explanation.notes()) text += fmt::format("  {}\n", note);
    from = step.to;
    code = result;
  }
  return text;
}

}  // namespace convcheck
