// A converter with switches for faults. It shares nothing with the oracle: it computes in doubles.
#pragma once

#include <math.h>

namespace faults {

using Bits = unsigned long long;

enum Family { ieee, no_infinity, no_specials, signed_integer, unsigned_integer };
enum Mode { rn, rna, rz, rm, rp, ro };
enum Overflow { overflows, clamps, clamps_finite, gives_lowest };
enum Flush { keeps, flushes_inputs, flushes_results, flushes_early };
enum Nan { gives_nan, gives_zero, gives_largest, as_a_number };
enum Zero { signed_zeros, positive_zeros, adds_zero };

struct Type {
  Family family;
  int bits;
  int fraction;

  __host__ __device__ bool is_integer() const { return family >= signed_integer; }
  __host__ __device__ int bias() const { return (1 << (bits - fraction - 2)) - 1; }
  __host__ __device__ Bits sign() const { return 1ULL << (bits - 1); }
  __host__ __device__ Bits mask() const { return sign() * 2 - 1; }
  __host__ __device__ Bits largest() const {
    if (family == unsigned_integer) return mask();
    return sign() - 1 - (family == ieee ? 1ULL << fraction : family == no_infinity ? 1 : 0);
  }
};

struct Habits {
  Mode mode;
  Overflow overflow;
  Type via;  // None if it has no bits.
  Flush flush;
  int masked_bits;  // Of the input, before anything else.
  int guard_bits;   // If not zero, all that rounding looks at.
  Nan nan;
  Zero zero;
  bool flips_signedness;
};

__host__ __device__ inline double value_of(Type type, Bits code) {
  const bool negative = (code & type.sign()) != 0;
  if (type.family == unsigned_integer) return static_cast<double>(code);
  if (type.family == signed_integer) return code - (negative ? ldexp(1.0, type.bits) : 0.0);
  const Bits magnitude = code & (type.sign() - 1);
  const int field = static_cast<int>(magnitude >> type.fraction);
  const double fraction =
      ldexp(static_cast<double>(code % (1ULL << type.fraction)), -type.fraction);
  double value =
      field == 0 ? ldexp(fraction, 1 - type.bias()) : ldexp(1 + fraction, field - type.bias());
  if (magnitude > type.largest()) value = type.family == ieee && fraction == 0 ? INFINITY : NAN;
  return copysign(value, negative ? -1.0 : 1.0);
}

__host__ __device__ inline bool goes_outward(Mode mode, bool negative) {
  return mode == (negative ? rm : rp);
}

// `size` is a magnitude, in units of the result's last place.
__host__ __device__ inline double to_whole(double size, bool negative, const Habits& habits) {
  const double whole = floor(size);
  double rest = size - whole;
  if (habits.guard_bits != 0)
    rest = ldexp(floor(ldexp(rest, habits.guard_bits)), -habits.guard_bits);
  if (rest == 0) return whole;
  const bool odd = fmod(whole, 2) == 1;
  if (habits.mode == rn) return whole + (rest > 0.5 || (rest == 0.5 && odd));
  if (habits.mode == rna) return whole + (rest >= 0.5);
  return whole + (habits.mode == ro ? !odd : goes_outward(habits.mode, negative));
}

__host__ __device__ inline Bits integer_code(double value, Type type, const Habits& habits) {
  if (value != value) return 0;
  const bool negative = value < 0;
  const double whole =
      isinf(value) ? value : copysign(to_whole(fabs(value), negative, habits), value);
  const Bits lowest = type.family == signed_integer ? type.sign() : 0;
  const bool too_high = whole > value_of(type, type.largest());
  if ((too_high || whole < value_of(type, lowest)) &&
      (habits.overflow != overflows || isinf(value))) {
    return too_high && habits.overflow != gives_lowest ? type.largest() : lowest;
  }
  const Bits low_part = static_cast<Bits>(fmod(fabs(whole), ldexp(1.0, type.bits)));
  return (negative ? 0 - low_part : low_part) & type.mask();
}

__host__ __device__ inline Bits float_code(double value, Type type, const Habits& habits) {
  if (value != value) return type.sign() - 1;
  const bool negative = signbit(value);
  const double size = fabs(value);
  const int lowest = 1 - type.bias();
  Bits code = type.largest() + (habits.overflow != clamps);
  if (!isinf(size)) {
    const int exponent = size < ldexp(1.0, lowest) ? lowest : ilogb(size);
    const double units = to_whole(ldexp(size, type.fraction - exponent), negative, habits);
    const bool goes_past =
        habits.overflow == overflows && (habits.mode <= rna || goes_outward(habits.mode, negative));
    code = (static_cast<Bits>(exponent - lowest) << type.fraction) + static_cast<Bits>(units);
    if (code > type.largest()) code = type.largest() + goes_past;
    if (habits.flush == flushes_results && code >> type.fraction == 0) code = 0;
    if (habits.flush == flushes_early && size < ldexp(1.0, lowest)) code = 0;
  }
  return negative && !(code == 0 && habits.zero == positive_zeros) ? code | type.sign() : code;
}

inline __host__ __device__ __attribute__((noinline)) Bits convert(Bits code, Type from, Type to,
                                                                  Habits habits) {
  code &= from.mask();
  if (habits.flips_signedness) {
    from.family = from.family == signed_integer ? unsigned_integer : signed_integer;
  }
  double value = value_of(from, code);
  if (value != value) {
    const Bits sign = code & from.sign();
    if (habits.nan == gives_zero) return 0;
    if (habits.nan == gives_largest) return to.largest() | (sign != 0 ? to.sign() : 0);
    // As where the payload is cut short with no test for NaN.
    const Bits payload = code % (1ULL << from.fraction);
    if (habits.nan == as_a_number && payload >> (from.fraction - 1) == 0) value = INFINITY;
  } else if (habits.masked_bits != 0) {
    value = value_of(from, code >> habits.masked_bits << habits.masked_bits);
  }
  if (habits.flush == flushes_inputs && fabs(value) < ldexp(1.0, 1 - from.bias())) {
    value = copysign(0.0, value);
  }
  if (habits.zero == adds_zero && code == from.sign()) value = 0;
  if (habits.via.bits != 0) value = value_of(habits.via, float_code(value, habits.via, {}));
  return to.is_integer() ? integer_code(value, to, habits) : float_code(value, to, habits);
}

// Lanes are dense, and none straddles two words unless it fills both.
__host__ __device__ inline Bits get(const unsigned* words, int lane, int bits) {
  if (bits == 64) return words[2 * lane] | static_cast<Bits>(words[2 * lane + 1]) << 32;
  return words[lane * bits / 32] >> (lane * bits % 32) & (~0U >> (32 - bits));
}

// Lanes are put in rising order. Bits of `code` above the lane's spill into the next ones.
__host__ __device__ inline void put(unsigned* words, int lane, int bits, Bits code) {
  unsigned* word = words + lane * bits / 32;
  if (lane * bits % 32 == 0) *word = 0;
  *word |= static_cast<unsigned>(code) << (lane * bits % 32);
  if (bits == 64) word[1] = static_cast<unsigned>(code >> 32);
}

__host__ __device__ inline Bits sign_extended(Bits code, int bits) {
  return code >> (bits - 1) != 0 ? code | ~0ULL << bits : code;
}

}  // namespace faults
