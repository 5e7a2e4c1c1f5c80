#pragma once

#include <bit>
#include <vector>

#include "convcheck/bits.hpp"

namespace convcheck {

// Bits that can be counted a word at a time, from any place.
class BitSequence {
 public:
  explicit BitSequence(size_t size) : words_(size / 64 + 2) {}

  // The bit must be clear.
  void set(size_t at, bool value) { words_[at / 64] |= u64{value} << at % 64; }

  size_t count(size_t first, size_t size) const {
    return count_bits(size, [&](size_t done) { return word_at(first + done); });
  }

  // The places where both have a bit set. They are of one size.
  size_t count_shared(const BitSequence& other) const {
    return count_bits(64 * words_.size(),
                      [&](size_t done) { return words_[done / 64] & other.words_[done / 64]; });
  }

  // How many of the first `size` bits differ from the one `distance` further on.
  size_t count_changes(size_t distance, size_t size) const {
    return count_bits(size,
                      [&](size_t done) { return words_[done / 64] ^ word_at(distance + done); });
  }

 private:
  u64 word_at(size_t at) const {
    return words_[at / 64] >> at % 64 | words_[at / 64 + 1] << 1 << (63 - at % 64);
  }

  template <class WordAt>
  static size_t count_bits(size_t size, WordAt word) {
    size_t sum = 0;
    for (size_t done = 0; done < size; done += 64)
      sum +=
          std::popcount(word(done) & low_bits(static_cast<int>(smaller<size_t>(size - done, 64))));
    return sum;
  }

  std::vector<u64> words_;
};

}  // namespace convcheck
