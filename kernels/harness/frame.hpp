// One call of a subject, with guards around its arrays.
// A `Subject` has contract(), and call(src, dst, rbits) on pointers to words.
#pragma once

#include "harness/spans.hpp"
#include "harness/target.hpp"

namespace convcheck {

// The subject may use any type on its arrays. Under NVVM, memcpy would go a byte at a time.
CONVCHECK_TARGET void copy_word(void* to, const void* from) {
  using AnyWord __attribute__((may_alias)) = u32;
  *static_cast<AnyWord*>(to) = *static_cast<const AnyWord*>(from);
}

template <int Words>
struct alignas(32) Guarded {
  static constexpr int size = guarded_words(Words);
  u32 words[size];

  CONVCHECK_TARGET u32* data() { return words + guard_words; }

  CONVCHECK_TARGET u32 get(int i) {
    u32 word = 0;
    copy_word(&word, data() + i);
    return word;
  }

  CONVCHECK_TARGET void set(int i, u32 word) { copy_word(data() + i, &word); }

  CONVCHECK_TARGET void fill(u32 poison) {
    CONVCHECK_UNROLL
    for (int i = -guard_words; i < size - guard_words; ++i) set(i, poison);
  }

  // The bits that differ from the poison in any guard.
  CONVCHECK_TARGET u32 damage(u32 poison) {
    u32 changed = 0;
    CONVCHECK_UNROLL
    for (int i = -guard_words; i < 0; ++i) changed |= get(i) ^ poison;
    CONVCHECK_UNROLL
    for (int i = Words; i < size - guard_words; ++i) changed |= get(i) ^ poison;
    return changed;
  }
};

// Prepares and reads the whole of `dst`.
template <int Words>
struct InWords {
  static CONVCHECK_TARGET void poison(Guarded<Words>& dst, u32 poison) {
    CONVCHECK_UNROLL
    for (int i = 0; i < Words; ++i) dst.set(i, poison);
  }

  static CONVCHECK_TARGET void read(Guarded<Words>& dst, u32* out) {
    CONVCHECK_UNROLL
    for (int i = 0; i < Words; ++i) out[i] = dst.get(i);
  }
};

template <class Subject>
struct Frame {
  static constexpr int src_words = Subject::contract().src_words;
  static constexpr int dst_words = Subject::contract().dst_words;
  static constexpr int random_words = Subject::contract().random_words;
  static constexpr int operands = operand_words(Subject::contract());
  using Result = Guarded<dst_words>;

  // The source stays in registers where it can: that is where inline PTX may overwrite it.
  Guarded<src_words> src;
  alignas(16) u32 rbits[operands - src_words + 1];  // And the run-time operands.

  CONVCHECK_TARGET u32* operand(int i) {
    return i < src_words ? src.data() + i : rbits + (i - src_words);
  }

  // A call with no barrier around it, so that the compiler may fold constants into the subject.
  static CONVCHECK_TARGET void call_in_view(const u32* in, u32* out) {
    Frame frame;
    Result dst;
    CONVCHECK_UNROLL_WHOLLY
    for (int i = 0; i < operands; ++i) {
      const u32 word = in[i];
      copy_word(frame.operand(i), &word);
    }
    CONVCHECK_UNROLL
    for (int i = 0; i < dst_words; ++i) dst.set(i, 0);
    Subject::call(frame.src.data(), dst.data(), frame.rbits);
    CONVCHECK_UNROLL
    for (int i = 0; i < dst_words; ++i) out[i] = dst.get(i);
  }

  // Calls the subject on `in`. `out` takes the result's words, and `after` the operands'.
  template <bool Fenced = true, class Access = InWords<dst_words>>
  CONVCHECK_TARGET void call(const u32* in, u32 poison, Result& dst, u32* out, u32* after) {
    CONVCHECK_UNROLL
    for (int i = 0; i < operands; ++i) {
      const u32 word = opaque(in[i]);
      copy_word(operand(i), &word);
    }
    Access::poison(dst, poison);
    if constexpr (Fenced) fence(dst);
    Subject::call(src.data(), dst.data(), rbits);
    if constexpr (Fenced) barrier(this);
    Access::read(dst, out);
    CONVCHECK_UNROLL
    for (int i = 0; i < operands; ++i) {
      u32 word = 0;
      copy_word(&word, operand(i));
      after[i] = word;
    }
  }

  CONVCHECK_TARGET void fence(Result& dst) {
    barrier(this);
    barrier(&dst);
  }

  CONVCHECK_TARGET void set_guards(Result& dst, u32 poison) {
    src.fill(poison);
    dst.fill(poison);
  }

  CONVCHECK_TARGET u32 damage(Result& dst, u32 poison) {
    return src.damage(poison) | dst.damage(poison);
  }
};

// The array that a body sees: `Words` words as elements of its own type.
template <class Element, int Words>
using ArrayOf = Element[(larger(Words, 1) * sizeof(u32) + sizeof(Element) - 1) / sizeof(Element)];

}  // namespace convcheck
