#include "cuda/memory.hpp"

#include <fmt/format.h>

#include "cuda/driver.hpp"
#include "device/module.hpp"

namespace convcheck {
namespace {

class GpuBytes : public DeviceBuffer {
 public:
  void upload(size_t offset, std::span<const std::byte> bytes) override {
    cuda_call(cu::memcpy_h_to_d, address_ + offset, bytes.data(), bytes.size());
  }
  void download(size_t offset, std::span<std::byte> bytes) const override {
    cuda_call(cu::memcpy_d_to_h, bytes.data(), address_ + offset, bytes.size());
  }
  void fill(size_t offset, size_t size, std::uint8_t byte) override {
    cuda_call(cu::memset_d8, address_ + offset, byte, size);
  }
  void copy(size_t to, size_t from, size_t size) override {
    cuda_call(cu::memcpy_d_to_d, address_ + to, address_ + from, size);
  }
  std::string shared_name() const override {
    cu::IpcHandle handle{};
    const cu::Status status = cuda_driver()[cu::ipc_get_mem_handle](&handle, address_);
    if (status != cu::Status::success) {
      throw DeviceError(
          fmt::format("this GPU cannot share memory: CUDA IPC error {}", static_cast<int>(status)));
    }
    return fmt::format("{:02x}", fmt::join(handle, ""));
  }

 protected:
  using DeviceBuffer::DeviceBuffer;
};

class GpuMemory : public GpuBytes {
 public:
  explicit GpuMemory(size_t bytes) : GpuBytes(bytes) {
    cu::Address address = nullptr;
    cuda_call(cu::mem_alloc, &address, bytes);
    address_ = static_cast<std::byte*>(address);
  }
  ~GpuMemory() override { cuda_release(cu::mem_free, address_); }
};

// One granule, mapped in the middle of a range of addresses that is otherwise empty.
class FencedGpuMemory : public GpuBytes {
 public:
  FencedGpuMemory(size_t granule, const cu::AllocationProperties& properties) : GpuBytes(granule) {
    cu::Allocation memory{};
    const cu::MemoryAccess access{properties.location};
    cuda_call(cu::mem_address_reserve, &reserved_, reserved_size(), 0, nullptr, 0);
    address_ = static_cast<std::byte*>(reserved_) + fence_granules * granule;
    cuda_call(cu::mem_create, &memory, granule, &properties, 0);
    cuda_call(cu::mem_map, address_, granule, 0, memory, 0);
    cuda_call(cu::mem_release, memory);  // The mapping keeps it.
    cuda_call(cu::mem_set_access, address_, granule, &access, 1);
  }
  ~FencedGpuMemory() override {
    cuda_release(cu::mem_unmap, address_, size());
    cuda_release(cu::mem_address_free, reserved_, reserved_size());
  }

 private:
  static constexpr size_t fence_granules = 32;

  size_t reserved_size() const { return (2 * fence_granules + 1) * size(); }

  cu::Address reserved_ = nullptr;
};

}  // namespace

std::unique_ptr<DeviceBuffer> allocate_on_gpu(size_t bytes) {
  return std::make_unique<GpuMemory>(bytes);
}

std::unique_ptr<DeviceBuffer> allocate_fenced_on_gpu() {
  if (gpu_attribute(cu::DeviceAttribute::virtual_memory_management_supported) == 0) return nullptr;
  const cu::AllocationProperties properties{.location = {.device = current_gpu()}};
  size_t granule = 0;
  cuda_call(cu::mem_get_allocation_granularity, &granule, &properties, cu::Granularity::minimum);
  return std::make_unique<FencedGpuMemory>(granule, properties);
}

GpuBytesLeft gpu_bytes() {
  GpuBytesLeft bytes;
  cuda_call(cu::mem_get_info, &bytes.free, &bytes.total);
  return bytes;
}

}  // namespace convcheck
