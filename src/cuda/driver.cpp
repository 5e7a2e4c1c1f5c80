#include "cuda/driver.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <optional>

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

// What to add to the driver's words. Nothing for a status that a subject may have caused.
std::optional<std::string_view> machine_trouble(cu::Status status) {
  switch (status) {
    using enum cu::Status;
    case success:
    case no_binary_for_gpu:
    case invalid_ptx: break;
    case unsupported_ptx_version:
      return "; the toolkit is newer than the driver: use --load cubin, or an older --toolkit";
    case device_unavailable:
      return "; in exclusive-process mode a GPU takes one process, and a Python subject needs two: "
             "use MPS, or the default compute mode";
    case launch_timeout:
      return "; the watchdog of a GPU that drives a display ends any long kernel";
    case out_of_memory:
    case not_initialized:
    case stub_library:
    case no_device:
    case invalid_device:
    case jit_compiler_not_found:
    case jit_compilation_disabled:
    case system_not_ready:
    case system_driver_mismatch:
    case compat_not_supported_on_device:
    case deinitialized:
    case call_requires_newer_driver:
    case device_not_licensed:
    case ecc_uncorrectable:
    case nvlink_uncorrectable:
    case operating_system:
    case mps_connection_failed:
    case mps_rpc_failure:
    case mps_server_not_ready:
    case mps_max_clients_reached:
    case mps_max_connections_reached:
    case mps_client_terminated:
    case external_device:
    case unknown: return "";
  }
  return std::nullopt;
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

void check_machine(cu::Status status, const char* call) {
  if (const auto help = machine_trouble(status))
    throw DeviceError(status_text(cuda_driver(), status, call) + std::string(*help));
}

void check_cuda(cu::Status status, const char* call) {
  if (status == cu::Status::success) return;
  check_machine(status, call);
  throw SubjectFault(FindingKind::crash, status_text(cuda_driver(), status, call));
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
