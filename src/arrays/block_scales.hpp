// The array of scales that goes with a block format's array of elements.
#pragma once

#include <string>
#include <vector>

#include "arrays/placed_array.hpp"
#include "arrays/shape.hpp"

namespace convcheck {

// Blocks are numbered along the rows.
class ScaleMap {
 public:
  ScaleMap(const BlockRule& rule, const Shape& shape)
      : layout_(rule.layout),
        rows_(shape.rows),
        row_blocks_(shape.cols / static_cast<u64>(rule.format.size)) {}

  u32 row_blocks() const { return static_cast<u32>(row_blocks_); }
  size_t bytes() const { return bytes_for(rows_ * row_blocks_); }
  // Those that the first so many blocks' scales lie in, with any padding.
  size_t bytes_for(u64 blocks) const;

  std::vector<std::byte> read(const PlacedArray& array, u64 first_block, size_t count) const;
  void write(const PlacedArray& array, u64 first_block, std::span<const std::byte> scales) const;
  // Names the first byte of padding that is not zero; empty if there is none.
  std::string padding_fault(const PlacedArray& array, std::optional<std::uint8_t> poison) const;

 private:
  // Some bytes of the array, and where they start.
  struct Window {
    size_t start = 0;
    std::vector<std::byte> bytes;
  };

  size_t place(u64 block) const;
  Window window(const PlacedArray& array, u64 first_block, size_t count) const;

  ScaleLayout layout_;
  u64 rows_;
  u64 row_blocks_;
};

}  // namespace convcheck
