#include "arrays/block_scales.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/block_judge.hpp"

namespace convcheck {

size_t ScaleMap::bytes_for(u64 blocks) const {
  if (layout_ == ScaleLayout::row_major || blocks == 0) return blocks;
  return round_up((blocks + row_blocks_ - 1) / row_blocks_, blocks::tile_rows) *
         round_up(row_blocks_, blocks::tile_columns);
}

size_t ScaleMap::place(u64 block) const {
  if (layout_ == ScaleLayout::row_major) return block;
  return blocks::scale_place(layout_, row_blocks(), static_cast<u32>(block / row_blocks_),
                             static_cast<u32>(block % row_blocks_));
}

ScaleMap::Window ScaleMap::window(const PlacedArray& array, u64 first_block, size_t count) const {
  if (count == 0) return {};
  const u64 unit = layout_ == ScaleLayout::row_major ? 1 : blocks::tile_rows * row_blocks_;
  Window part{bytes_for(first_block / unit * unit)};
  part.bytes.resize(bytes_for(first_block + count) - part.start);
  array.download(part.start, part.bytes);
  return part;
}

std::vector<std::byte> ScaleMap::read(const PlacedArray& array, u64 first_block,
                                      size_t count) const {
  const Window part = window(array, first_block, count);
  std::vector<std::byte> scales(count);
  for (size_t at = 0; at < count; ++at)
    scales[at] = part.bytes[place(first_block + at) - part.start];
  return scales;
}

void ScaleMap::write(const PlacedArray& array, u64 first_block,
                     std::span<const std::byte> scales) const {
  Window part = window(array, first_block, scales.size());
  for (size_t at = 0; at < scales.size(); ++at)
    part.bytes[place(first_block + at) - part.start] = scales[at];
  array.upload(part.start, part.bytes);
}

std::string ScaleMap::padding_fault(const PlacedArray& array,
                                    std::optional<std::uint8_t> poison) const {
  const u64 blocks = rows_ * row_blocks_;
  if (bytes() == blocks) return {};
  std::vector<std::byte> stored = window(array, 0, blocks).bytes;
  for (u64 block = 0; block < blocks; ++block) stored[place(block)] = {};
  const auto wrong =
      std::ranges::find_if(stored, [](std::byte byte) { return byte != std::byte{}; });
  if (wrong == stored.end()) return {};
  const auto value = static_cast<std::uint8_t>(*wrong);
  return fmt::format(
      "byte {} of the {} tiled scales is padding, and {}", wrong - stored.begin(), stored.size(),
      value == poison ? "was left unwritten" : fmt::format("is {:#04x}, not zero", value));
}

}  // namespace convcheck
