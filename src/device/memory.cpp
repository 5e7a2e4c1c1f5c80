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

class GpuBytes : public DeviceBuffer {
 public:
  void upload(size_t offset, std::span<const std::byte> bytes) override {
    cuda_call("cuMemcpyHtoD_v2", address_ + offset, bytes.data(), bytes.size());
  }
  void download(size_t offset, std::span<std::byte> bytes) const override {
    cuda_call("cuMemcpyDtoH_v2", bytes.data(), address_ + offset, bytes.size());
  }
  void fill(size_t offset, size_t size, std::uint8_t byte) override {
    cuda_call("cuMemsetD8_v2", address_ + offset, byte, size);
  }
  void copy(size_t to, size_t from, size_t size) override {
    cuda_call("cuMemcpyDtoD_v2", address_ + to, address_ + from, size);
  }
  std::string shared_name() const override {
    std::array<unsigned char, 64> handle{};
    if (const int status = driver_.call("cuIpcGetMemHandle", &handle, address_); status != 0) {
      throw DeviceError(fmt::format("this GPU cannot share memory: CUDA IPC error {}", status));
    }
    return fmt::format("{:02x}", fmt::join(handle, ""));
  }

 protected:
  using DeviceBuffer::DeviceBuffer;

  const Library& driver_ = cuda_driver();
};

class GpuMemory : public GpuBytes {
 public:
  explicit GpuMemory(size_t bytes) : GpuBytes(bytes) {
    cuda_call("cuMemAlloc_v2", &address_, bytes);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the function.
  ~GpuMemory() override { driver_.call("cuMemFree_v2", address_); }
};

// The driver's CUmemLocation, CUmemAllocationProp and CUmemAccessDesc.
struct MemoryLocation {
  int type = 1;  // A device.
  int device = 0;
};

struct AllocationProperties {
  int type = 1;  // Pinned.
  int handle_types = 0;
  MemoryLocation location;
  void* windows_attributes = nullptr;
  std::uint64_t flags = 0;
};

struct MemoryAccess {
  MemoryLocation location;
  int flags = 3;  // Read and write.
};

// One granule, mapped in the middle of a range of addresses that is otherwise empty.
class FencedGpuMemory : public GpuBytes {
 public:
  FencedGpuMemory(size_t granule, const AllocationProperties& properties) : GpuBytes(granule) {
    unsigned long long memory = 0;
    const MemoryAccess access{properties.location};
    cuda_call("cuMemAddressReserve", &reserved_, reserved_size(), size_t{0}, nullptr, 0ULL);
    address_ = reserved_ + fence_granules * granule;
    cuda_call("cuMemCreate", &memory, granule, &properties, 0ULL);
    cuda_call("cuMemMap", address_, granule, size_t{0}, memory, 0ULL);
    cuda_call("cuMemRelease", memory);  // The mapping keeps it.
    cuda_call("cuMemSetAccess", address_, granule, &access, size_t{1});
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the functions.
  ~FencedGpuMemory() override {
    driver_.call("cuMemUnmap", address_, size());
    driver_.call("cuMemAddressFree", reserved_, reserved_size());
  }

 private:
  static constexpr size_t fence_granules = 32;

  size_t reserved_size() const { return (2 * fence_granules + 1) * size(); }

  std::byte* reserved_ = nullptr;
};

}  // namespace

std::unique_ptr<DeviceBuffer> allocate_on_cpu(size_t bytes) {
  return std::make_unique<CpuMemory>(bytes);
}

std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes) {
  return std::make_unique<GpuMemory>(bytes);
}

std::unique_ptr<DeviceBuffer> allocate_fenced_on_gpu() {
  AllocationProperties properties;
  cuda_call("cuCtxGetDevice", &properties.location.device);
  constexpr int maps_memory_attribute = 102;
  int maps_memory = 0;
  cuda_call("cuDeviceGetAttribute", &maps_memory, maps_memory_attribute,
            properties.location.device);
  if (maps_memory == 0) return nullptr;
  size_t granule = 0;
  cuda_call("cuMemGetAllocationGranularity", &granule, &properties, 0);
  return std::make_unique<FencedGpuMemory>(granule, properties);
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

GpuBytesLeft gpu_bytes() {
  GpuBytesLeft bytes;
  cuda_call("cuMemGetInfo_v2", &bytes.free, &bytes.total);
  return bytes;
}

}  // namespace convcheck
