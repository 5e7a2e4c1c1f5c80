// How a sweep reaches `dst`. A CPU stalls when it loads a word of which only a part was just
// stored, so there narrow results are poisoned and read in pieces of a lane's size.
#pragma once

#include "harness/frame.hpp"

namespace convcheck {

CONVCHECK_INLINE constexpr int end_of_results(const Contract& contract) {
  int end = 0;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    end = larger(end, contract.lanes[lane].dst_at + width(target(contract.conversion)));
  }
  return end;
}

// Bits beyond the last lane's piece are unjudged, and are read as zeros.
template <class Subject, class Piece>
struct InPieces {
  using AnyPiece __attribute__((may_alias)) = Piece;
  static constexpr int words = Subject::contract().dst_words;
  static constexpr int bits = 8 * sizeof(Piece);
  static constexpr int count = (end_of_results(Subject::contract()) + bits - 1) / bits;

  static CONVCHECK_TARGET void poison(Guarded<words>& dst, u32 poison) {
    auto* pieces = reinterpret_cast<AnyPiece*>(dst.data());
    CONVCHECK_UNROLL
    for (int i = 0; i < count; ++i) pieces[i] = static_cast<Piece>(poison >> i * bits % 32);
  }

  static CONVCHECK_TARGET void read(Guarded<words>& dst, u32* out) {
    const auto* pieces = reinterpret_cast<const AnyPiece*>(dst.data());
    CONVCHECK_UNROLL
    for (int i = 0; i < words; ++i) out[i] = 0;
    CONVCHECK_UNROLL
    for (int i = 0; i < count; ++i) out[i * bits / 32] |= u32{pieces[i]} << i * bits % 32;
  }
};

template <class Subject>
CONVCHECK_TARGET auto sweep_access() {
  constexpr int lane_bits = width(target(Subject::contract().conversion));
  // Pieces would keep the loop of a subject that stores one word from being vectorised.
  constexpr bool stores_a_word =
      Subject::contract().lane_count == 1 && sizeof(typename Subject::DstElement) >= 4;
  if constexpr (!on_host || lane_bits > 16 || stores_a_word) {
    return InWords<Subject::contract().dst_words>{};
  } else if constexpr (lane_bits > 8) {
    return InPieces<Subject, unsigned short>{};
  } else {
    return InPieces<Subject, unsigned char>{};
  }
}

template <class Subject>
using SweepAccess = decltype(sweep_access<Subject>());

}  // namespace convcheck
