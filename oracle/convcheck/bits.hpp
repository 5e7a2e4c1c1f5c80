// Integer helpers. No standard header is included, because NVRTC has none.
#pragma once

#ifdef __CUDACC__
#define CONVCHECK_INLINE __host__ __device__ __forceinline__
#else
#define CONVCHECK_INLINE inline __attribute__((always_inline))
#endif

namespace convcheck {

using u32 = unsigned int;
using u64 = unsigned long long;

template <class Word>
inline constexpr int word_bits = 8 * static_cast<int>(sizeof(Word));

// A Word holds one code, or with lanes.hpp a vector of them. Whatever differs from code to code
// has one of these types, and is selected with `choose`; `if` is for formats and modes.
template <class Word>
struct WordTraits {
  using Int = int;
  using Flag = bool;
  using Random = u32;
};

template <class Word>
using Int = typename WordTraits<Word>::Int;
template <class Word>
using Flag = typename WordTraits<Word>::Flag;
template <class Word>
using Random = typename WordTraits<Word>::Random;

template <class T>
CONVCHECK_INLINE constexpr T choose(bool flag, T if_set, T otherwise) {
  return flag ? if_set : otherwise;
}

template <class Word>
CONVCHECK_INLINE constexpr Word plus_one_if(bool flag, Word word) {
  return word + (flag ? 1 : 0);
}

template <class T>
CONVCHECK_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
CONVCHECK_INLINE constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

// a > b, for two words whose top bits are clear.
template <class Word>
CONVCHECK_INLINE constexpr bool magnitude_exceeds(Word a, Word b) {
  return a > b;
}

// Unlike the operators, these two are defined for any count from zero up.
template <class Word>
CONVCHECK_INLINE constexpr Word shift_left(Word word, int count) {
  return count < word_bits<Word> ? word << count : 0;
}

template <class Word>
CONVCHECK_INLINE constexpr Word shift_right(Word word, int count) {
  return count < word_bits<Word> ? word >> count : 0;
}

template <class Word = u64>
CONVCHECK_INLINE constexpr Word low_bits(int count) {
  return shift_left<Word>(1, count) - 1;
}

// The position of the highest set bit; -1 for zero.
template <class Word>
CONVCHECK_INLINE constexpr int highest_bit(Word word) {
#ifdef __CUDA_ARCH__
  return sizeof(Word) == 4 ? 31 - __clz(static_cast<int>(word))
                           : 63 - __clzll(static_cast<long long>(word));
#else
  return word == 0 ? -1 : 63 - __builtin_clzll(word);
#endif
}

}  // namespace convcheck
