// A vector of codes that stands in for the oracle's Word, so that one source serves both.
// It uses the vector extension of GCC and Clang, and takes its instructions from the function
// into which it is inlined.
#pragma once

#include <type_traits>

#include "convcheck/bits.hpp"

namespace convcheck {

template <class Vector, class T>
CONVCHECK_INLINE void fill_lanes(Vector& vector, T value) {
  // Without the cast through bytes GCC stores lane by lane, having judged this function for a CPU
  // with no wide vectors.
  using Raw [[gnu::vector_size(sizeof(Vector))]] = unsigned char;
  vector = (Vector) ~(Raw)(Vector{} + static_cast<T>(~value));
}

// One Flag for each lane: all ones or zero.
template <class Signed, int Bytes>
struct LaneFlags {
  using Vector [[gnu::vector_size(Bytes)]] = Signed;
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
template <class T, int Bytes>
struct Lanes {
  using Vector [[gnu::vector_size(Bytes)]] = T;
  using Flags = LaneFlags<std::make_signed_t<T>, Bytes>;
  using FlagVector = typename Flags::Vector;
  static constexpr int count = Bytes / sizeof(T);
  Vector bits;

  CONVCHECK_INLINE Lanes(T value = 0) { fill_lanes(bits, value); }
  CONVCHECK_INLINE explicit Lanes(const Vector& vector) : bits(vector) {}
  template <class Other>
  CONVCHECK_INLINE explicit Lanes(const Lanes<Other, Bytes>& other) : bits((Vector)other.bits) {}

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

template <class T, int Bytes>
inline constexpr int word_bits<Lanes<T, Bytes>> = word_bits<T>;

template <class T, int Bytes>
struct WordTraits<Lanes<T, Bytes>> {
  using Int = Lanes<std::make_signed_t<T>, Bytes>;
  using Flag = typename Lanes<T, Bytes>::Flags;
  using Random = Lanes<T, Bytes>;
};

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> choose(const Flag<Lanes<T, Bytes>>& flags,
                                        const Lanes<T, Bytes>& if_set,
                                        const Lanes<T, Bytes>& otherwise) {
  return Lanes<T, Bytes>(flags.bits ? if_set.bits : otherwise.bits);
}

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> plus_one_if(const Flag<Lanes<T, Bytes>>& flags,
                                             const Lanes<T, Bytes>& word) {
  return Lanes<T, Bytes>(word.bits - (typename Lanes<T, Bytes>::Vector)flags.bits);
}

// AVX2 compares only signed lanes.
template <class T, int Bytes>
CONVCHECK_INLINE Flag<Lanes<T, Bytes>> magnitude_exceeds(const Lanes<T, Bytes>& a,
                                                         const Lanes<T, Bytes>& b) {
  return Int<Lanes<T, Bytes>>(a) > Int<Lanes<T, Bytes>>(b);
}

// The upper half of a signed 64-bit lane is only a sign, so the halves can be compared apart,
// which takes one AVX2 instruction and not two.
template <class T, int Bytes>
using Comparable = Lanes<std::conditional_t<std::is_signed_v<T>, int, T>, Bytes>;

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> larger(const Lanes<T, Bytes>& a, const Lanes<T, Bytes>& b) {
  const auto x = Comparable<T, Bytes>(a).bits;
  const auto y = Comparable<T, Bytes>(b).bits;
  return Lanes<T, Bytes>(Comparable<T, Bytes>(x < y ? y : x));
}

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> smaller(const Lanes<T, Bytes>& a, const Lanes<T, Bytes>& b) {
  const auto x = Comparable<T, Bytes>(a).bits;
  const auto y = Comparable<T, Bytes>(b).bits;
  return Lanes<T, Bytes>(Comparable<T, Bytes>(x < y ? x : y));
}

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> shift_left(const Lanes<T, Bytes>& word,
                                            const Int<Lanes<T, Bytes>>& count) {
  return choose(count > word_bits<T> - 1, Lanes<T, Bytes>{0},
                Lanes<T, Bytes>(word.bits << Lanes<T, Bytes>(count).bits));
}

template <class T, int Bytes>
CONVCHECK_INLINE Lanes<T, Bytes> shift_right(const Lanes<T, Bytes>& word,
                                             const Int<Lanes<T, Bytes>>& count) {
  return choose(count > word_bits<T> - 1, Lanes<T, Bytes>{0},
                Lanes<T, Bytes>(word.bits >> Lanes<T, Bytes>(count).bits));
}

// A binary search, as AVX2 cannot count leading zeros. Zero gives 0.
template <class T, int Bytes>
CONVCHECK_INLINE Int<Lanes<T, Bytes>> highest_bit(const Lanes<T, Bytes>& word) {
  Lanes<T, Bytes> position = 0;
#pragma GCC unroll 6
  for (int stride = word_bits<T> / 2; stride > 2; stride /= 2) {
    const Lanes<T, Bytes> above((word >> stride).bits >> position.bits);
    position = position | choose(above == 0, Lanes<T, Bytes>{0}, Lanes<T, Bytes>(stride));
  }
  // Two bits for each value of the four bits that are left.
  const Lanes<T, Bytes> table = 0xffffaa50;
  const Lanes<T, Bytes> rest(word.bits >> position.bits);
  return Int<Lanes<T, Bytes>>(position | (Lanes<T, Bytes>(table.bits >> (rest + rest).bits) & 3));
}

}  // namespace convcheck
