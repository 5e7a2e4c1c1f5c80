// A vector of codes that stands in for the oracle's Word, so that one source serves both.
// It uses the vector extension of GCC and Clang, and takes its instructions from the function
// into which it is inlined.
#pragma once

#include <type_traits>

#include "convcheck/bits.hpp"

namespace convcheck {

#ifdef __x86_64__
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class Vector, class T>
CONVCHECK_INLINE void fill_lanes(Vector& vector, T value) {
  // Without the cast through bytes GCC stores lane by lane, having judged this function for a CPU
  // with no wide vectors.
  using Bytes [[gnu::vector_size(vector_bytes)]] = unsigned char;
  vector = (Vector) ~(Bytes)(Vector{} + static_cast<T>(~value));
}

// One Flag for each lane: all ones or zero.
template <class Signed>
struct LaneFlags {
  using Vector [[gnu::vector_size(vector_bytes)]] = Signed;
  Vector bits;

  CONVCHECK_INLINE LaneFlags(bool flag) { fill_lanes(bits, -static_cast<Signed>(flag)); }
  CONVCHECK_INLINE explicit LaneFlags(const Vector& vector) : bits(vector) {}

  CONVCHECK_INLINE LaneFlags operator!() const { return LaneFlags(~bits); }
  CONVCHECK_INLINE LaneFlags operator&&(const LaneFlags& b) const {
    return LaneFlags(bits & b.bits);
  }
  CONVCHECK_INLINE LaneFlags operator||(const LaneFlags& b) const {
    return LaneFlags(bits | b.bits);
  }
};

// Unsigned lanes hold codes. Signed lanes hold exponents and shift counts, which fit an int.
template <class T>
struct Lanes {
  using Vector [[gnu::vector_size(vector_bytes)]] = T;
  using Flags = LaneFlags<std::make_signed_t<T>>;
  using FlagVector = typename Flags::Vector;
  static constexpr int count = vector_bytes / sizeof(T);
  Vector bits;

  CONVCHECK_INLINE Lanes(T value = 0) { fill_lanes(bits, value); }
  CONVCHECK_INLINE explicit Lanes(const Vector& vector) : bits(vector) {}
  template <class Other>
  CONVCHECK_INLINE explicit Lanes(const Lanes<Other>& other) : bits((Vector)other.bits) {}

  CONVCHECK_INLINE friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return Lanes(a.bits + b.bits);
  }
  CONVCHECK_INLINE friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return Lanes(a.bits - b.bits);
  }
  CONVCHECK_INLINE Lanes operator&(const Lanes& b) const { return Lanes(bits & b.bits); }
  CONVCHECK_INLINE Lanes operator|(const Lanes& b) const { return Lanes(bits | b.bits); }
  CONVCHECK_INLINE Lanes operator^(const Lanes& b) const { return Lanes(bits ^ b.bits); }
  CONVCHECK_INLINE Lanes operator<<(int shift) const { return Lanes(bits << shift); }
  CONVCHECK_INLINE Lanes operator>>(int shift) const { return Lanes(bits >> shift); }
  CONVCHECK_INLINE Flags operator==(const Lanes& b) const {
    return Flags((FlagVector)(bits == b.bits));
  }
  CONVCHECK_INLINE Flags operator!=(const Lanes& b) const {
    return Flags((FlagVector)(bits != b.bits));
  }
  CONVCHECK_INLINE Flags operator>(const Lanes& b) const {
    return Flags((FlagVector)(bits > b.bits));
  }
};

template <class T>
inline constexpr int word_bits<Lanes<T>> = word_bits<T>;

template <class T>
struct Companions<Lanes<T>> {
  using Int = Lanes<std::make_signed_t<T>>;
  using Flag = typename Lanes<T>::Flags;
  using Random = Lanes<T>;
};

template <class T>
CONVCHECK_INLINE Lanes<T> choose(const Flag<Lanes<T>>& flags, const Lanes<T>& if_set,
                                 const Lanes<T>& otherwise) {
  return Lanes<T>(flags.bits ? if_set.bits : otherwise.bits);
}

template <class T>
CONVCHECK_INLINE Lanes<T> plus_one_if(const Flag<Lanes<T>>& flags, const Lanes<T>& word) {
  return Lanes<T>(word.bits - (typename Lanes<T>::Vector)flags.bits);
}

// AVX2 compares only signed lanes.
template <class T>
CONVCHECK_INLINE Flag<Lanes<T>> magnitude_exceeds(const Lanes<T>& a, const Lanes<T>& b) {
  return Int<Lanes<T>>(a) > Int<Lanes<T>>(b);
}

// The upper half of a signed 64-bit lane is only a sign, so the halves can be compared apart,
// which takes one AVX2 instruction and not two.
template <class T>
using Comparable = Lanes<std::conditional_t<std::is_signed_v<T>, int, T>>;

template <class T>
CONVCHECK_INLINE Lanes<T> larger(const Lanes<T>& a, const Lanes<T>& b) {
  const auto x = Comparable<T>(a).bits;
  const auto y = Comparable<T>(b).bits;
  return Lanes<T>(Comparable<T>(x < y ? y : x));
}

template <class T>
CONVCHECK_INLINE Lanes<T> smaller(const Lanes<T>& a, const Lanes<T>& b) {
  const auto x = Comparable<T>(a).bits;
  const auto y = Comparable<T>(b).bits;
  return Lanes<T>(Comparable<T>(x < y ? x : y));
}

template <class T>
CONVCHECK_INLINE Lanes<T> shift_left(const Lanes<T>& word, const Int<Lanes<T>>& count) {
  return choose(count > word_bits<T> - 1, Lanes<T>{0}, Lanes<T>(word.bits << Lanes<T>(count).bits));
}

template <class T>
CONVCHECK_INLINE Lanes<T> shift_right(const Lanes<T>& word, const Int<Lanes<T>>& count) {
  return choose(count > word_bits<T> - 1, Lanes<T>{0}, Lanes<T>(word.bits >> Lanes<T>(count).bits));
}

// A binary search, as AVX2 cannot count leading zeros. Zero gives 0.
template <class T>
CONVCHECK_INLINE Int<Lanes<T>> highest_bit(const Lanes<T>& word) {
  Lanes<T> position = 0;
#pragma GCC unroll 6
  for (int stride = word_bits<T> / 2; stride > 2; stride /= 2) {
    const Lanes<T> above((word >> stride).bits >> position.bits);
    position = position | choose(above == 0, Lanes<T>{0}, Lanes<T>(stride));
  }
  // Two bits for each value of the four bits that are left.
  const Lanes<T> table = 0xffffaa50;
  const Lanes<T> rest(word.bits >> position.bits);
  return Int<Lanes<T>>(position | (Lanes<T>(table.bits >> (rest + rest).bits) & 3));
}

}  // namespace convcheck
