// The host compiler's own casts, under a rounding mode or behind a clamp.
#pragma once

#include <fenv.h>

#include <limits>

#include "types.cuh"

namespace host {

using namespace type;
#ifdef __FLT16_MAX__
using f16 = _Float16;
#endif

// The compiler assumes one rounding mode; `volatile` keeps the cast between the two changes.
template <class To, class From>
inline To cast_under(int mode, From value) {
  const int before = fegetround();
  fesetround(mode);
  const volatile From input = value;
  const volatile To result = static_cast<To>(input);
  fesetround(before);
  return result;
}

// C++ leaves a cast undefined beyond the target's range. `long double` holds any 64-bit integer.
template <class To>
inline To clamped_cast(long double whole) {
  using Limits = std::numeric_limits<To>;
  if (whole != whole) return 0;
  if (whole <= Limits::min()) return Limits::min();
  return whole >= Limits::max() ? Limits::max() : static_cast<To>(whole);
}

}  // namespace host
