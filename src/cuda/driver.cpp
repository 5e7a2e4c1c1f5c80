#include "cuda/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "device/module.hpp"

namespace convcheck {
namespace {

std::string status_text(const Library& driver, cu::Status status, const char* call) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver[cu::get_error_name](status, &name);
  driver[cu::get_error_string](status, &text);
  if (name != nullptr && text != nullptr) return fmt::format("{}: {} ({})", call, text, name);
  return fmt::format("{}: error {}{}", call, static_cast<int>(status),
                     status == cu::Status::stub_library ? ", the driver is a stub" : "");
}

Library start_driver() try {
  // convcheck keeps what the driver compiles itself, with a checksum.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  // One queue is all that a worker uses, and a context with fewer starts sooner.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  const Library driver("libcuda.so.1");
  if (const cu::Status status = driver[cu::init](0); status != cu::Status::success) {
    throw DeviceError(status_text(driver, status, cu::init.name));
  }
  return driver;
} catch (const LibraryError& error) {
  throw DeviceError(fmt::format("no CUDA driver: {}", error.what()));
}

// The driver itself only tells its CUDA level, which many releases share.
std::string driver_release() {
  std::array<char, 80> release{};
  try {
    const Library library("libnvidia-ml.so.1");
    if (library[nvml::init_with_flags](nvml::InitFlags::no_attach) == nvml::Status::success) {
      library[nvml::system_get_driver_version](release.data(), release.size());
      library[nvml::shutdown]();
    }
  } catch (const LibraryError&) {
    return {};
  }
  return release.data();
}

bool is_the_machines_fault(cu::Status status) {
  using enum cu::Status;
  constexpr std::array all{out_of_memory, not_initialized, stub_library, device_unavailable,
                           no_device, invalid_device, jit_compiler_not_found,
                           jit_compilation_disabled, system_not_ready, system_driver_mismatch,
                           compat_not_supported_on_device};
  return std::ranges::count(all, status) != 0;
}

cu::Device gpu_at(int ordinal) {
  cu::Device gpu{};
  cuda_call(cu::device_get, &gpu, ordinal);
  return gpu;
}

}  // namespace

const Library& cuda_driver() {
  static const Library driver = start_driver();
  return driver;
}

void check_cuda(cu::Status status, const char* call) {
  if (status == cu::Status::success) return;
  const std::string text = status_text(cuda_driver(), status, call);
  if (is_the_machines_fault(status)) throw DeviceError(text);
  if (status == cu::Status::unsupported_ptx_version) {
    throw DeviceError(
        text + "; the toolkit is newer than the driver: use --load cubin, or an older --toolkit");
  }
  throw SubjectFault(FindingKind::crash, text);
}

std::vector<DeviceEntry> find_gpus() {
  int count = 0;
  cuda_call(cu::device_get_count, &count);
  if (count == 0) throw DeviceError("the driver sees no GPU");
  const std::string release = driver_release();
  std::vector<DeviceEntry> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const cu::Device gpu = gpu_at(ordinal);
    std::array<char, 256> model{};
    cuda_call(cu::device_get_name, model.data(), model.size(), gpu);
    const int major = gpu_attribute(cu::DeviceAttribute::compute_capability_major, gpu);
    const int minor = gpu_attribute(cu::DeviceAttribute::compute_capability_minor, gpu);
    gpus.push_back({.id = fmt::format("cuda:{}", ordinal),
                    .kind = DeviceKind::cuda,
                    .model = model.data(),
                    .architecture = fmt::format("sm_{}{}", major, minor),
                    .driver = release});
  }
  return gpus;
}

int gpu_ordinal(const DeviceEntry& gpu) { return std::stoi(gpu.id.substr(gpu.id.find(':') + 1)); }

void open_gpu(int ordinal) {
  const cu::Device gpu = gpu_at(ordinal);
  cu::Context* context = nullptr;
  // A worker that waits for the GPU gives its core to a compiler.
  cuda_call(cu::primary_ctx_set_flags, gpu, cu::ContextFlags::sched_yield);
  cuda_call(cu::primary_ctx_retain, &context, gpu);
  cuda_call(cu::ctx_set_current, context);
}

cu::Device current_gpu() {
  cu::Device gpu{};
  cuda_call(cu::ctx_get_device, &gpu);
  return gpu;
}

int gpu_attribute(cu::DeviceAttribute attribute, cu::Device gpu) {
  int value = 0;
  cuda_call(cu::device_get_attribute, &value, attribute, gpu);
  return value;
}

}  // namespace convcheck
