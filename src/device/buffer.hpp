// Memory that stays on a device between launches. Only worker processes hold any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace convcheck {

// Offsets and sizes count bytes. Each operation is ordered with the launches around it.
class DeviceBuffer {
 public:
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  virtual ~DeviceBuffer() = default;

  // For the device alone to follow. Aligned to 256 bytes or more.
  template <class Element = std::uint32_t>
  Element* address(size_t offset = 0) const {
    return reinterpret_cast<Element*>(address_ + offset);
  }
  size_t size() const { return size_; }

  virtual void upload(size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void download(size_t offset, std::span<std::byte> bytes) const = 0;
  // The two ranges do not overlap.
  virtual void copy(size_t to, size_t from, size_t size) = 0;
  virtual void fill(size_t offset, size_t size, std::uint8_t byte) = 0;

  // Text by which a child process maps the same memory: a path, or a CUDA IPC handle in hex.
  virtual std::string shared_name() const = 0;

 protected:
  explicit DeviceBuffer(size_t size) : size_(size) {}

  std::byte* address_ = nullptr;

 private:
  size_t size_;
};

}  // namespace convcheck
