#include "device/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "device/cuda_driver.hpp"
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
  void fill(size_t offset, size_t size, std::uint8_t byte) override {
    std::memset(address_ + offset, byte, size);
  }
  std::string shared_name() const override {
    return fmt::format("/proc/{}/fd/{}", getpid(), file_);
  }

 private:
  int file_;
};

class GpuMemory : public DeviceBuffer {
 public:
  explicit GpuMemory(size_t bytes) : DeviceBuffer(bytes) {
    cuda_call("cuMemAlloc_v2", &address_, bytes);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the function.
  ~GpuMemory() override { driver_.call("cuMemFree_v2", address_); }

  void upload(size_t offset, std::span<const std::byte> bytes) override {
    cuda_call("cuMemcpyHtoD_v2", address_ + offset, bytes.data(), bytes.size());
  }
  void download(size_t offset, std::span<std::byte> bytes) const override {
    cuda_call("cuMemcpyDtoH_v2", bytes.data(), address_ + offset, bytes.size());
  }
  void fill(size_t offset, size_t size, std::uint8_t byte) override {
    cuda_call("cuMemsetD8_v2", address_ + offset, byte, size);
  }
  std::string shared_name() const override {
    std::array<unsigned char, 64> handle{};
    if (const int status = driver_.call("cuIpcGetMemHandle", &handle, address_); status != 0) {
      throw DeviceError(fmt::format("this GPU cannot share memory: CUDA IPC error {}", status));
    }
    return fmt::format("{:02x}", fmt::join(handle, ""));
  }

 private:
  const Library& driver_ = cuda_driver();
};

}  // namespace

std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes) {
  return std::make_unique<CpuMemory>(bytes);
}

std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes) {
  return std::make_unique<GpuMemory>(bytes);
}

// The kernel's own estimate, which counts the caches that it would drop.
size_t free_cpu_bytes() {
  constexpr std::string_view label = "MemAvailable:";
  std::ifstream info("/proc/meminfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with(label)) return std::stoull(line.substr(label.size())) << 10;
  }
  return 0;
}

size_t free_gpu_bytes() {
  size_t free = 0;
  size_t total = 0;
  cuda_call("cuMemGetInfo_v2", &free, &total);
  return free;
}

}  // namespace convcheck
