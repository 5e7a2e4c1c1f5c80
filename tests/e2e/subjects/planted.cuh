// Software conversions with a switch for each kind of fault that public bug reports describe.
#pragma once

enum class Fault {
  none,
  ties_away,
  ties_away_when_subnormal,
  sticky_bits_lost,
  one_sticky_bit_lost,
  carry_dropped,
  double_rounding,
  subnormal_results_flushed,
  subnormal_inputs_flushed,
  far_shift_wraps,
  overflows_early,
  low_nan_as_infinity,
  negative_zero_lost,
  lanes_swapped,
  tail_wraps,
  neighbour_leaks,
  no_sign_extension,
};

using Bits = unsigned long long;

template <Fault F>
__host__ __device__ Bits drop(Bits value, int count, bool subnormal) {
  if (F == Fault::far_shift_wraps) count = (count - 1) % 64 + 1;
  if (count > 63) return 0;
  if (F == Fault::double_rounding && count > 5) {
    return drop<Fault::none>(drop<Fault::none>(value, 1, false), count - 1, false);
  }
  const Bits half = 1ULL << (count - 1);
  Bits rest = value & (2 * half - 1);
  if (F == Fault::sticky_bits_lost && subnormal) rest &= ~3ULL;
  if (F == Fault::one_sticky_bit_lost) rest &= ~(half >> 6);
  const bool away = F == Fault::ties_away || (F == Fault::ties_away_when_subnormal && subnormal);
  return (value >> count) + (rest > half || (rest == half && (away || (value >> count & 1))));
}

// From an IEEE format with E exponent and M fraction bits to a narrower one, to nearest even.
template <Fault F, int E, int M, int ToE, int ToM>
__host__ __device__ Bits narrow(Bits code) {
  constexpr Bits infinity = ((1ULL << ToE) - 1) << ToM;
  const Bits sign = code >> (E + M) << (ToE + ToM);
  const int field = code >> M & ((1 << E) - 1);
  const Bits fraction = code & ((1ULL << M) - 1);
  if (field == (1 << E) - 1) {
    return sign | infinity | ((F == Fault::low_nan_as_infinity ? fraction >> 1 : fraction) != 0);
  }
  if (F == Fault::subnormal_inputs_flushed && field == 0) return sign;
  const int to_field = (field ? field : 1) - (1 << (E - 1)) + (1 << (ToE - 1));
  const int below = to_field < 1 ? 1 - to_field : 0;
  Bits kept = drop<F>(fraction | Bits{field != 0} << M, M - ToM + below, below != 0);
  if (F == Fault::carry_dropped && kept == 2 << ToM) kept /= 2;
  Bits result = (Bits(to_field + below - 1) << ToM) + kept;
  if (F == Fault::subnormal_results_flushed && result >> ToM == 0) result = 0;
  if (result >= infinity - (F == Fault::overflows_early)) result = infinity;
  return F == Fault::negative_zero_lost && result == 0 ? 0 : sign | result;
}

template <Fault F>
__host__ __device__ void clamp_five(const int* src, signed char* dst) {
  for (int i = 0; i < 5; ++i) {
    const int x = src[F == Fault::lanes_swapped && i > 2 ? 7 - i : i];
    dst[i] = F == Fault::tail_wraps && i == 4 ? x : x < -128 ? -128 : x > 127 ? 127 : x;
  }
}

template <Fault F>
__host__ __device__ void widen_nibbles(unsigned src, signed char* dst) {
  for (int i = 0; i < 8; ++i) {
    const int nibble = src >> 4 * i & 15;
    dst[i] = F == Fault::no_sign_extension ? nibble : (nibble ^ 8) - 8;
    // Only where three lanes in a row are zero does a borrow cross.
    if (F == Fault::neighbour_leaks && i == 6 && (src >> 12 & 0xfff) == 0) --dst[i];
  }
}
