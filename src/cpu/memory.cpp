#include "cpu/memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "device/module.hpp"

namespace convcheck {
namespace {

class CpuMemory : public DeviceBuffer {
 public:
  explicit CpuMemory(size_t bytes)
      : DeviceBuffer(bytes), file_(memfd_create("convcheck", MFD_CLOEXEC)) {
    // Pages are taken as they are touched, and to run out of them then is to be killed.
    const bool has_room =
        bytes <= free_cpu_bytes() && ftruncate(file_, static_cast<off_t>(bytes)) == 0;
    void* mapped =
        has_room ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0) : MAP_FAILED;
    if (mapped == MAP_FAILED) {
      close(file_);
      throw DeviceError(fmt::format("no memory for an array of {} bytes", bytes));
    }
    address_ = static_cast<std::byte*>(mapped);
  }
  ~CpuMemory() override {
    munmap(address_, size());
    close(file_);
  }

  void upload(size_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, address_ + offset);
  }
  void download(size_t offset, std::span<std::byte> bytes) const override {
    std::copy_n(address_ + offset, bytes.size(), bytes.data());
  }
  void copy(size_t to, size_t from, size_t size) override {
    std::copy_n(address_ + from, size, address_ + to);
  }
  void fill(size_t offset, size_t size, std::uint8_t byte) override {
    std::memset(address_ + offset, byte, size);
  }
  std::string shared_name() const override {
    return fmt::format("/proc/{}/fd/{}", getpid(), file_);
  }

 private:
  int file_;
};

}  // namespace

std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes) {
  return std::make_unique<CpuMemory>(bytes);
}

// Linux's own estimate, which counts the caches that it would drop.
size_t free_cpu_bytes() {
  constexpr std::string_view label = "MemAvailable:";
  std::ifstream info("/proc/meminfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with(label)) return std::stoull(line.substr(label.size())) << 10;
  }
  return 0;
}

}  // namespace convcheck
