// The oracle over arrays, with vector instructions where the CPU has them. For host code only.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "convcheck/lanes.hpp"
#include "convcheck/oracle.hpp"

#ifdef __x86_64__
#define CONVCHECK_VECTORISED __attribute__((target("avx2"), noinline))
#define CONVCHECK_WIDELY_VECTORISED __attribute__((target("avx512bw,avx512dq"), noinline))
#else
#define CONVCHECK_VECTORISED __attribute__((noinline))
#define CONVCHECK_WIDELY_VECTORISED CONVCHECK_VECTORISED
#endif

namespace convcheck {
namespace batch_detail {

// Arrays are converted in blocks of this many codes, which stay in the first-level cache.
inline constexpr std::size_t block_size = 512;

// Wide vectors serve only the common steps: the others gain nothing from them.
enum class Vectors { none, usual, wide };

#ifdef __x86_64__
inline constexpr int usual_bytes = 32;

inline Vectors best_vectors() {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    return Vectors::wide;
  return __builtin_cpu_supports("avx2") ? Vectors::usual : Vectors::none;
}
#else
inline constexpr int usual_bytes = 16;

inline Vectors best_vectors() { return Vectors::usual; }
#endif

inline constexpr int wide_bytes = 2 * usual_bytes;

inline u64 convert_one(const Conversion& conversion, u64 code, u32 random) {
  return convert(conversion, code, random).code;
}

template <class Word>
CONVCHECK_INLINE Word load_lanes(const void* words, std::size_t at) {
  Word lanes;
  std::memcpy(&lanes.bits, static_cast<const char*>(words) + at * (word_bits<Word> / 8),
              sizeof lanes.bits);
  return lanes;
}

template <int Bytes = usual_bytes, class T>
CONVCHECK_INLINE void step_loop(const Format& from, const Step& step, const void* codes, T* results,
                                std::size_t count, const T* random) {
  using Word = Lanes<T, Bytes>;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < count; i += Word::count) {
    const bool stochastic = step.rounding == Rounding::stochastic;
    const Word result = convert(from, step, load_lanes<Word>(codes, i),
                                stochastic ? load_lanes<Word>(random, i) : Word{0});
    std::memcpy(results + i, &result.bits, Bytes);
  }
}

template <class T>
using Kernel = void (*)(const Format&, const Step&, const void*, T*, std::size_t, const T*);

template <class T>
CONVCHECK_VECTORISED void any_step(const Format& from, const Step& step, const void* codes,
                                   T* results, std::size_t count, const T* random) {
  // Copies cannot alias `results`, so what follows from them is worked out before the loop.
  step_loop(Format(from), Step(step), codes, results, count, random);
}

// The step with its modes as constants, if they are the usual ones.
CONVCHECK_INLINE Step as_plain(const Format& to, const Step& step) {
  return {
      .to = to,
      .saturation = step.saturation == Saturation::none ? Saturation::none : Saturation::finite};
}

template <class T>
CONVCHECK_VECTORISED void plain_step(const Format& from, const Step& step, const void* codes,
                                     T* results, std::size_t count, const T* random) {
  step_loop(Format(from), as_plain(step.to, step), codes, results, count, random);
}

template <class T, const Format& from, const Format& to>
CONVCHECK_VECTORISED void common_step(const Format&, const Step& step, const void* codes,
                                      T* results, std::size_t count, const T* random) {
  step_loop(from, as_plain(to, step), codes, results, count, random);
}

template <class T, const Format& from, const Format& to>
CONVCHECK_WIDELY_VECTORISED void wide_common_step(const Format&, const Step& step,
                                                  const void* codes, T* results, std::size_t count,
                                                  const T* random) {
  step_loop<wide_bytes>(from, as_plain(to, step), codes, results, count, random);
}

template <class T, const Format& from, const Format& to>
Kernel<T> common_kernel(Vectors vectors) {
  return vectors == Vectors::wide ? wide_common_step<T, from, to> : common_step<T, from, to>;
}

template <class T>
Kernel<T> kernel_for(Vectors vectors, const Format& from, const Step& step) {
  using formats::f32, formats::f64;
  const bool plain = step.rounding == Rounding::nearest_even && !step.relu && !step.flush_input &&
                     !step.flush_result && !step.integral && !step.positive_zero &&
                     (step.saturation == Saturation::none || step.saturation == Saturation::finite);
  if (!plain) return any_step<T>;
  if constexpr (word_bits<T> == 64) {
    if (from == f64 && step.to == formats::f16) return common_kernel<T, f64, formats::f16>(vectors);
  } else if (from == f32) {
    if (step.to == formats::f16) return common_kernel<T, f32, formats::f16>(vectors);
    if (step.to == formats::bf16) return common_kernel<T, f32, formats::bf16>(vectors);
    if (step.to == formats::e4m3) return common_kernel<T, f32, formats::e4m3>(vectors);
    if (step.to == formats::e5m2) return common_kernel<T, f32, formats::e5m2>(vectors);
    if (step.to == formats::e2m1) return common_kernel<T, f32, formats::e2m1>(vectors);
  }
  return plain_step<T>;
}

template <class From, class To>
CONVCHECK_VECTORISED void copy_codes(const From* __restrict from, To* __restrict to,
                                     std::size_t count) {
  if (count == block_size) {  // At -O2, GCC vectorises only a loop of known length.
    for (std::size_t i = 0; i < block_size; ++i) to[i] = static_cast<To>(from[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i]);
  }
}

// Memory would otherwise stand idle while a block is converted.
template <class T>
CONVCHECK_INLINE void prefetch_block(const T* block) {
  for (std::size_t i = 0; i < block_size; i += 64 / sizeof(T)) __builtin_prefetch(block + i);
}

// `count` is a multiple of the number of lanes.
template <class T, class In, class Out>
void convert_blocks(Vectors vectors, const Conversion& conversion, const In* codes, Out* results,
                    std::size_t count, const u32* random) {
  Kernel<T> kernels[max_steps] = {};
  const Format* sources[max_steps] = {};
  for (int i = 0; i < conversion.step_count; ++i) {
    sources[i] = i == 0 ? &conversion.from : &conversion.steps[i - 1].to;
    kernels[i] = kernel_for<T>(vectors, *sources[i], conversion.steps[i]);
  }
  alignas(wide_bytes) T block[block_size];
  alignas(wide_bytes) T random_block[block_size] = {};
  for (std::size_t at = 0; at < count; at += block_size) {
    const std::size_t size = smaller(block_size, count - at);
    if (at + 3 * block_size <= count) {
      prefetch_block(codes + at + 2 * block_size);
      prefetch_block(results + at + 2 * block_size);
    }
    if (random != nullptr) copy_codes(random + at, random_block, size);
    const void* source = codes + at;
    if constexpr (sizeof(In) != sizeof(T)) {
      copy_codes(codes + at, block, size);
      source = block;
    }
    for (int i = 0; i < conversion.step_count; ++i) {
      kernels[i](*sources[i], conversion.steps[i], source, block, size, random_block);
      source = block;
    }
    copy_codes(block, results + at, size);
  }
}

template <class In, class Out>
void convert_with(Vectors vectors, const Conversion& conversion, const In* codes, Out* results,
                  std::size_t count, const u32* random) {
  const std::size_t whole =
      vectors == Vectors::none ? 0 : count - count % Lanes<u32, wide_bytes>::count;
  if (whole != 0 && fits_32_bits(conversion)) {
    convert_blocks<u32>(vectors, conversion, codes, results, whole, random);
  } else if (whole != 0) {
    convert_blocks<u64>(vectors, conversion, codes, results, whole, random);
  }
  for (std::size_t i = whole; i < count; ++i) {
    results[i] =
        static_cast<Out>(convert_one(conversion, codes[i], random != nullptr ? random[i] : 0));
  }
}

}  // namespace batch_detail

// results[i] = convert(conversion, codes[i], random[i]).code, where a null `random` means zeros.
// `In` and `Out` are unsigned types wide enough for their formats. The two arrays may be the same
// array, but must not otherwise overlap.
template <class In, class Out>
void convert_batch(const Conversion& conversion, const In* codes, Out* results, std::size_t count,
                   const u32* random = nullptr) {
  static_assert(std::is_unsigned_v<In> && std::is_unsigned_v<Out>, "Pass bit patterns, not values");
  batch_detail::convert_with(batch_detail::best_vectors(), conversion, codes, results, count,
                             random);
}

}  // namespace convcheck
