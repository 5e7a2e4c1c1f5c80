#include "reference.hpp"

namespace convcheck::testing {
namespace {

constexpr mpfr_prec_t precision = 128;

u64 ones(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

int field_bits(const Format& format) { return format.exponent_bits + format.fraction_bits; }

bool one_zero_only(const Format& format) {
  return format.specials == Specials::nan_at_negative_zero ||
         (format.specials == Specials::p3109 && format.is_signed);
}

// Sets `value` to the magnitude, or to infinity or NaN, and says whether it is subnormal.
bool read_magnitude(mpfr_t value, const Format& format, u64 code) {
  const u64 fields = code & ones(field_bits(format));
  const u64 fraction = fields & ones(format.fraction_bits);
  const u64 exponent = fields >> format.fraction_bits;
  const bool subnormal = exponent == 0 && format.has_zero;
  const long scale = static_cast<long>(exponent) - format.bias - format.fraction_bits;
  if (subnormal) {
    mpfr_set_ui_2exp(value, fraction, scale + 1, MPFR_RNDN);
  } else {
    mpfr_set_ui_2exp(value, fraction + (1ULL << format.fraction_bits), scale, MPFR_RNDN);
  }
  const bool all_ones = fields == ones(field_bits(format));
  if (format.specials == Specials::ieee && exponent == ones(format.exponent_bits)) {
    fraction == 0 ? mpfr_set_inf(value, 1) : mpfr_set_nan(value);
  }
  if (format.specials == Specials::p3109) {
    if (all_ones) format.is_signed ? mpfr_set_inf(value, 1) : mpfr_set_nan(value);
    if (!format.is_signed && fields + 1 == ones(field_bits(format))) mpfr_set_inf(value, 1);
  }
  if (format.specials == Specials::nan_at_all_ones && all_ones) mpfr_set_nan(value);
  if (one_zero_only(format) && fields == 0 && code != 0) mpfr_set_nan(value);
  return subnormal;
}

void read_value(mpfr_t value, const Format& format, u64 code, bool flush) {
  if (format.integer_bits == 0) {
    if (read_magnitude(value, format, code) && flush && !mpfr_nan_p(value)) mpfr_set_zero(value, 1);
    if (code > ones(field_bits(format))) mpfr_neg(value, value, MPFR_RNDN);
  } else if (format.is_signed && code > ones(format.integer_bits - 1)) {
    mpfr_set_si(value, static_cast<long>(code | ~ones(format.integer_bits)), MPFR_RNDN);
  } else {
    mpfr_set_ui(value, code, MPFR_RNDN);
  }
}

}  // namespace

Reference::Reference(const Format& from, const Format& to) : from_(from), to_(to) {
  mpfr_inits2(precision, value_, scratch_, largest_, lowest_, nullptr);
  mpz_init(whole_);
  if (to.integer_bits != 0) {
    largest_code_ = ones(to.integer_bits - (to.is_signed ? 1 : 0));
    read_value(largest_, to, largest_code_, false);
    read_value(lowest_, to, to.is_signed ? largest_code_ + 1 : 0, false);
    return;
  }
  // Bisect for the last code that is a number.
  for (int bit = field_bits(to) - 1; bit >= 0; --bit) {
    read_value(largest_, to, largest_code_ | 1ULL << bit, false);
    if (mpfr_number_p(largest_) != 0) largest_code_ |= 1ULL << bit;
  }
  read_value(largest_, to, largest_code_, false);
  read_value(lowest_, to, to.has_zero ? 1ULL << to.fraction_bits : 0, false);  // Least normal.
}

Reference::~Reference() {
  mpfr_clears(value_, scratch_, largest_, lowest_, nullptr);
  mpz_clear(whole_);
}

void Reference::round_to_whole(Rounding mode, u32 random) {
  const int sign = mpfr_signbit(value_) != 0 ? -1 : 1;
  switch (mode) {
    case Rounding::nearest_even: mpfr_roundeven(value_, value_); return;
    case Rounding::nearest_away: mpfr_round(value_, value_); return;
    case Rounding::toward_zero: mpfr_trunc(value_, value_); return;
    case Rounding::toward_negative: mpfr_floor(value_, value_); return;
    case Rounding::toward_positive: mpfr_ceil(value_, value_); return;
    case Rounding::odd:
      if (mpfr_trunc(value_, value_) != 0 && mpfr_get_si(value_, MPFR_RNDN) % 2 == 0) {
        mpfr_add_si(value_, value_, sign, MPFR_RNDN);
      }
      return;
    case Rounding::stochastic:
      mpfr_set_si_2exp(scratch_, sign * static_cast<long>(random), -32, MPFR_RNDN);
      mpfr_add(value_, value_, scratch_, MPFR_RNDZ);
      mpfr_trunc(value_, value_);
      return;
  }
}

void Reference::round_into_float(Rounding mode, u32 random, Rounded& rounded) {
  const auto unit_in_last_place = [&] {
    return mpfr_get_exp(mpfr_cmpabs(value_, lowest_) < 0 ? lowest_ : value_) - 1 -
           to_.fraction_bits;
  };
  const long unit = unit_in_last_place();
  mpfr_div_2si(value_, value_, unit, MPFR_RNDN);
  // Between two powers of two, the lower is 1 here. If its code is even, round as from 2 to 3.
  const bool lower_is_even = to_.fraction_bits == 0 && to_.has_zero &&
                             mpfr_cmpabs_ui(value_, 1) >= 0 && (unit + to_.bias) % 2 == 0;
  const long lift = lower_is_even ? mpfr_sgn(value_) : 0;
  if (lift != 0) mpfr_add_si(value_, value_, lift, MPFR_RNDN);
  round_to_whole(mode, random);
  if (lift != 0) mpfr_sub_si(value_, value_, lift, MPFR_RNDN);
  mpfr_mul_2si(value_, value_, unit, MPFR_RNDN);

  mpfr_abs(value_, value_, MPFR_RNDN);
  if (!to_.has_zero) mpfr_max(value_, value_, lowest_, MPFR_RNDN);
  rounded.too_large = mpfr_greater_p(value_, largest_) != 0;
  rounded.subnormal = mpfr_less_p(value_, lowest_) != 0;
  rounded.at_least_one = mpfr_zero_p(value_) == 0 && mpfr_get_exp(value_) >= 1;
  const long exponent = rounded.subnormal ? 0 : mpfr_get_exp(value_) - 1 + to_.bias;
  mpfr_div_2si(value_, value_, unit_in_last_place(), MPFR_RNDN);
  rounded.bits = static_cast<u64>(exponent) << to_.fraction_bits |
                 (mpfr_get_ui(value_, MPFR_RNDN) & ones(to_.fraction_bits));
}

void Reference::note_integer(Rounded& rounded) {
  rounded.too_large = mpfr_greater_p(value_, largest_) != 0 || mpfr_less_p(value_, lowest_) != 0;
  mpfr_get_z(whole_, value_, MPFR_RNDN);
  mpz_fdiv_r_2exp(whole_, whole_, to_.integer_bits);
  rounded.bits = mpz_get_ui(whole_);
}

Reference::Rounded Reference::round(u64 code, const Step& step, u32 random) {
  read_value(value_, from_, code, step.flush_input);
  Rounded rounded{.nan = mpfr_nan_p(value_) != 0,
                  .infinite = mpfr_inf_p(value_) != 0,
                  .negative = mpfr_signbit(value_) != 0};
  if (rounded.nan || rounded.infinite) return rounded;
  if (to_.integer_bits != 0) {
    round_to_whole(step.rounding, random);
    note_integer(rounded);
    return rounded;
  }
  if (!to_.is_signed) mpfr_abs(value_, value_, MPFR_RNDN);
  if (step.integral) round_to_whole(step.rounding, random);
  round_into_float(step.rounding, random, rounded);
  return rounded;
}

u64 Reference::finish_integer(const Rounded& rounded, const Step& step) const {
  if (rounded.nan || (rounded.negative && step.relu)) return 0;
  if (rounded.infinite || (rounded.too_large && step.saturation != Saturation::none)) {
    if (!rounded.negative) return largest_code_;
    return to_.is_signed ? largest_code_ + 1 : 0;
  }
  return rounded.bits;
}

u64 Reference::finish(const Rounded& rounded, const Step& step) const {
  if (to_.integer_bits != 0) return finish_integer(rounded, step);
  const u64 all_ones = ones(field_bits(to_));
  const u64 sign = rounded.negative && to_.is_signed ? all_ones + 1 : 0;
  const u64 nan = one_zero_only(to_) ? all_ones + 1 : all_ones;

  if (step.saturation == Saturation::unit) {
    if (rounded.nan || rounded.negative) return 0;
    if (rounded.infinite || rounded.at_least_one) {
      return static_cast<u64>(to_.bias) << to_.fraction_bits;
    }
  }
  if (rounded.nan) return to_.specials == Specials::none ? largest_code_ : nan;
  if (rounded.negative && step.relu) return 0;

  if (rounded.infinite || rounded.too_large) {
    const bool rounds_inward =
        step.rounding == Rounding::toward_zero || step.rounding == Rounding::odd ||
        step.rounding == (sign != 0 ? Rounding::toward_positive : Rounding::toward_negative);
    const bool clamps =
        step.saturation == Saturation::finite ||
        (!rounded.infinite && (step.saturation == Saturation::keep_inf || rounds_inward));
    if (clamps) return sign | largest_code_;
    switch (to_.specials) {
      case Specials::none: return sign | largest_code_;
      case Specials::ieee: return sign | ones(to_.exponent_bits) << to_.fraction_bits;
      case Specials::p3109: return to_.is_signed ? sign | all_ones : all_ones - 1;
      case Specials::nan_at_all_ones:
      case Specials::nan_at_negative_zero: return sign | nan;
    }
  }
  const u64 magnitude = rounded.subnormal && step.flush_result ? 0 : rounded.bits;
  return magnitude == 0 && (one_zero_only(to_) || (step.positive_zero && to_.has_zero))
             ? 0
             : sign | magnitude;
}

}  // namespace convcheck::testing
