// How the calls of a range of spans lie in an array.
#pragma once

#include "harness/spans.hpp"
#include "harness/target.hpp"

namespace convcheck {

// A GPU's threads take a span each, so there a warp's spans are interleaved and loads coalesce.
// `span` counts from the first of the range.
CONVCHECK_INLINE constexpr u64 call_place(bool on_gpu, u32 spans, u32 span, u32 step) {
  constexpr u32 tile = 32;
  const u32 together = !on_gpu ? 1 : spans % tile == 0 ? tile : spans;
  return u64{span - span % together} * span_length + span % together + u64{step} * together;
}

inline constexpr bool module_is_for_gpu = !on_host;

// Whether the subject is a kernel or a function, which has already run on whole arrays. Such a
// `Subject` says how many bits a call takes in them.
template <class Subject, class = void>
inline constexpr bool works_on_arrays = false;

template <class Subject>
inline constexpr bool works_on_arrays<Subject, decltype(void(Subject::src_bits))> = true;

// Leaves alone the bits of `words` from `Bits` on.
template <int Bits>
CONVCHECK_TARGET void load_call(const u32* array, u64 place, u32* words) {
  if constexpr (Bits == 8) {
    write_field(words, 0, Bits, reinterpret_cast<const unsigned char*>(array)[place]);
  } else if constexpr (Bits == 16) {
    write_field(words, 0, Bits, reinterpret_cast<const unsigned short*>(array)[place]);
  } else if constexpr (Bits % 32 == 0) {
    CONVCHECK_UNROLL
    for (int i = 0; i < Bits / 32; ++i) words[i] = array[place * (Bits / 32) + i];
  } else {
    const u64 at = place * Bits;
    CONVCHECK_UNROLL
    for (int done = 0; done < Bits; done += 32) {
      const int bits = smaller(Bits - done, 32);
      write_field(words, done, bits,
                  read_field(array + at / 32, static_cast<int>(at % 32) + done, bits));
    }
  }
}

// `Bits` is a multiple of 8, so no two threads write one byte.
template <int Bits>
CONVCHECK_TARGET void store_call(u32* array, u64 place, const u32* words) {
  if constexpr (Bits % 32 == 0) {
    CONVCHECK_UNROLL
    for (int i = 0; i < Bits / 32; ++i) array[place * (Bits / 32) + i] = words[i];
  } else {
    unsigned char* bytes = reinterpret_cast<unsigned char*>(array) + place * (Bits / 8);
    CONVCHECK_UNROLL
    for (int i = 0; i < Bits / 8; ++i)
      bytes[i] = static_cast<unsigned char>(read_field(words, 8 * i, 8));
  }
}

// One span's calls in a subject's arrays.
class SpanInArrays {
 public:
  CONVCHECK_TARGET SpanInArrays(const Launch& launch, u32 span)
      : arrays_(launch.arrays), spans_(launch.count), span_(span - launch.arrays.first_span) {}

  template <class Subject>
  CONVCHECK_TARGET void store(u32 step, const u32* operands) const {
    constexpr const Contract& contract = Subject::contract();
    store_call<Subject::src_bits>(arrays_.sources, place(step), operands);
    store_call<32 * contract.random_words>(arrays_.random_words, place(step),
                                           operands + contract.src_words);
  }

  template <int Bits>
  CONVCHECK_TARGET void store_result(u32 step, const u32* dst) const {
    store_call<Bits>(arrays_.results, place(step), dst);
  }

  CONVCHECK_TARGET u32* first_result(int dst_words) const {
    return arrays_.results + place(0) * dst_words;
  }

  // Reads the call's result, and returns the bits in which its operands are no longer these.
  template <class Subject>
  CONVCHECK_TARGET u32 load(u32 step, const u32* operands, u32* dst) const {
    constexpr const Contract& contract = Subject::contract();
    CONVCHECK_UNROLL
    for (int i = 0; i < contract.dst_words; ++i) dst[i] = 0;
    load_call<Subject::dst_bits>(arrays_.results, place(step), dst);
    u32 changed = changes<Subject::src_bits>(arrays_.sources, step, operands);
    changed |= changes<Subject::src_bits>(arrays_.sources_after, step, operands);
    if constexpr (contract.random_words != 0) {
      changed |= changes<32 * contract.random_words>(arrays_.random_words, step,
                                                     operands + contract.src_words);
    }
    return changed;
  }

 private:
  CONVCHECK_TARGET u64 place(u32 step) const {
    return call_place(module_is_for_gpu, spans_, span_, step);
  }

  template <int Bits>
  CONVCHECK_TARGET u32 changes(const u32* array, u32 step, const u32* words) const {
    constexpr int count = (Bits + 31) / 32;
    u32 after[count];
    CONVCHECK_UNROLL
    for (int i = 0; i < count; ++i) after[i] = words[i];
    load_call<Bits>(array, place(step), after);
    u32 changed = 0;
    CONVCHECK_UNROLL
    for (int i = 0; i < count; ++i) changed |= after[i] ^ words[i];
    return changed;
  }

  SpanArrays arrays_;
  u32 spans_;
  u32 span_;
};

}  // namespace convcheck
