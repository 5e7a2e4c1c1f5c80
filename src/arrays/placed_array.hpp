#pragma once

#include <optional>

#include "device/module.hpp"

namespace convcheck {

// Where an array's rows lie, in bytes.
struct Extent {
  size_t offset = 0;  // Past a multiple of 256.
  size_t rows = 1;
  size_t row_bytes = 0;
  size_t gap_bytes = 0;
};

// An array in device memory, with guards before and after it and in its gaps.
// Its bytes are counted as if it had no gaps.
class PlacedArray {
 public:
  // A process keeps one buffer for each `slot`, so this replaces the slot's last array.
  PlacedArray(Module& device, size_t slot, const Extent& extent);

  DeviceBuffer& buffer() const { return *buffer_; }
  size_t start() const { return start_; }  // In the buffer.
  u32* address() const { return buffer_->address(start_); }
  const Extent& extent() const { return extent_; }
  size_t size() const { return extent_.rows * extent_.row_bytes; }

  void upload(size_t at, std::span<const std::byte> bytes) const;
  void download(size_t at, std::span<std::byte> bytes) const;

  // Fills the rest of an array that has no gaps with copies of its first `period` bytes.
  void repeat(size_t period) const;

  // Poisons the guards; and the array too, if `throughout`.
  void poison(std::uint8_t byte, bool throughout);

  // The first guard byte that has changed since, counted from the array's start.
  std::optional<std::ptrdiff_t> stray_write() const;

 private:
  template <class Copy>
  void by_rows(size_t at, size_t count, Copy copy) const;
  template <class Use>
  void by_guards(Use use) const;
  size_t reach() const { return extent_.rows * (extent_.row_bytes + extent_.gap_bytes); }

  Extent extent_;
  size_t start_;
  DeviceBuffer* buffer_;
  std::uint8_t poison_ = 0;
};

// Gives back the memory of every array. None may be in use, here or in a Python process.
void free_array_buffers();

}  // namespace convcheck
