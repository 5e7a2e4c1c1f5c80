#include "device/cuda_driver.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "device/module.hpp"

namespace convcheck {
namespace {

constexpr int capability_major_attribute = 75;
constexpr int capability_minor_attribute = 76;

std::string status_text(const Library& driver, int status, const char* call) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver.call("cuGetErrorName", status, &name);
  driver.call("cuGetErrorString", status, &text);
  if (name != nullptr && text != nullptr) return fmt::format("{}: {} ({})", call, text, name);
  constexpr int stub_library = 34;
  return fmt::format("{}: error {}{}", call, status,
                     status == stub_library ? ", the driver is a stub" : "");
}

Library start_driver() try {
  // convcheck keeps what the driver compiles itself, with a checksum.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  // One queue is all that a worker uses, and a context with fewer starts sooner.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  const Library driver("libcuda.so.1");
  if (const int status = driver.call("cuInit", 0U); status != 0) {
    throw DeviceError(status_text(driver, status, "cuInit"));
  }
  return driver;
} catch (const LibraryError& error) {
  throw DeviceError(fmt::format("no CUDA driver: {}", error.what()));
}

// The driver itself only tells its CUDA level, which many releases share.
std::string driver_release() {
  std::array<char, 80> release{};
  try {
    const Library nvml("libnvidia-ml.so.1");
    constexpr unsigned without_attaching_gpus = 2;
    if (nvml.call("nvmlInitWithFlags", without_attaching_gpus) == 0) {
      nvml.call("nvmlSystemGetDriverVersion", release.data(),
                static_cast<unsigned>(release.size()));
      nvml.call("nvmlShutdown");
    }
  } catch (const LibraryError&) {
    return {};
  }
  return release.data();
}

}  // namespace

const Library& cuda_driver() {
  static const Library driver = start_driver();
  return driver;
}

void check_cuda(int status, const char* call) {
  if (status == 0) return;
  const std::string text = status_text(cuda_driver(), status, call);
  // Out of memory, not ready for work, busy, or unable to compile at all.
  for (const int machine_status : {2, 3, 34, 46, 100, 101, 221, 223, 802, 803, 804}) {
    if (status == machine_status) throw DeviceError(text);
  }
  constexpr int unsupported_ptx_version = 222;
  if (status == unsupported_ptx_version) {
    throw DeviceError(
        text + "; the toolkit is newer than the driver: use --load cubin, or an older --toolkit");
  }
  throw SubjectFault(FindingKind::crash, text);
}

std::vector<DeviceEntry> find_gpus() {
  int count = 0;
  cuda_call("cuDeviceGetCount", &count);
  if (count == 0) throw DeviceError("the driver sees no GPU");
  const std::string release = driver_release();
  std::vector<DeviceEntry> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> model{};
    cuda_call("cuDeviceGet", &device, ordinal);
    cuda_call("cuDeviceGetName", model.data(), static_cast<int>(model.size()), device);
    cuda_call("cuDeviceGetAttribute", &major, capability_major_attribute, device);
    cuda_call("cuDeviceGetAttribute", &minor, capability_minor_attribute, device);
    gpus.push_back({.id = fmt::format("cuda:{}", ordinal),
                    .kind = DeviceKind::cuda,
                    .model = model.data(),
                    .architecture = fmt::format("sm_{}{}", major, minor),
                    .driver = release});
  }
  return gpus;
}

void open_gpu(int ordinal) {
  int device = 0;
  void* context = nullptr;
  cuda_call("cuDeviceGet", &device, ordinal);
  // A worker that waits for the GPU gives its core to a compiler.
  constexpr unsigned yield_while_waiting = 2;
  cuda_call("cuDevicePrimaryCtxSetFlags_v2", device, yield_while_waiting);
  cuda_call("cuDevicePrimaryCtxRetain", &context, device);
  cuda_call("cuCtxSetCurrent", context);
}

}  // namespace convcheck
