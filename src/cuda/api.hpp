// The parts of the CUDA driver and of NVML that convcheck calls. They are declared here so that it
// builds with no toolkit, and tests/unit/cuda holds them to cuda.h.
#pragma once

#include <array>
#include <cstdint>

#include "support/library.hpp"

namespace convcheck::cu {

struct Context;
struct Event;
struct Function;
struct Link;
struct Module;
struct Stream;
enum class Device : int {};
enum class Allocation : unsigned long long {};
using Address = void*;  // In the GPU's memory.
using IpcHandle = std::array<unsigned char, 64>;

enum class Status {
  success = 0,
  out_of_memory = 2,
  not_initialized = 3,
  deinitialized = 4,
  stub_library = 34,
  call_requires_newer_driver = 36,
  device_unavailable = 46,
  no_device = 100,
  invalid_device = 101,
  device_not_licensed = 102,
  no_binary_for_gpu = 209,
  ecc_uncorrectable = 214,
  invalid_ptx = 218,
  nvlink_uncorrectable = 220,
  jit_compiler_not_found = 221,
  unsupported_ptx_version = 222,
  jit_compilation_disabled = 223,
  operating_system = 304,
  launch_timeout = 702,
  system_not_ready = 802,
  system_driver_mismatch = 803,
  compat_not_supported_on_device = 804,
  mps_connection_failed = 805,
  mps_rpc_failure = 806,
  mps_server_not_ready = 807,
  mps_max_clients_reached = 808,
  mps_max_connections_reached = 809,
  mps_client_terminated = 810,
  external_device = 911,
  unknown = 999,
};

enum class DeviceAttribute {
  multiprocessor_count = 16,
  compute_capability_major = 75,
  compute_capability_minor = 76,
  max_shared_memory_per_block_optin = 97,
  virtual_memory_management_supported = 102,
};

enum class FunctionAttribute { shared_size_bytes = 1, max_dynamic_shared_size_bytes = 8 };
enum class JitOption { error_log_buffer = 5, error_log_buffer_size_bytes = 6 };
enum class JitInput { ptx = 1 };
enum class ContextFlags : unsigned { sched_yield = 2 };
enum class Granularity { minimum = 0 };

struct MemoryLocation {
  int type = 1;  // A device.
  Device device{};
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

template <class... Parameters>
using Call = Symbol<Status(Parameters...)>;
using Flags = unsigned long long;

constexpr Call<unsigned> init{"cuInit"};
constexpr Call<Status, const char**> get_error_name{"cuGetErrorName"};
constexpr Call<Status, const char**> get_error_string{"cuGetErrorString"};

constexpr Call<int*> device_get_count{"cuDeviceGetCount"};
constexpr Call<Device*, int> device_get{"cuDeviceGet"};
constexpr Call<char*, int, Device> device_get_name{"cuDeviceGetName"};
constexpr Call<int*, DeviceAttribute, Device> device_get_attribute{"cuDeviceGetAttribute"};
constexpr Call<Device, ContextFlags> primary_ctx_set_flags{"cuDevicePrimaryCtxSetFlags_v2"};
constexpr Call<Context**, Device> primary_ctx_retain{"cuDevicePrimaryCtxRetain"};
constexpr Call<Context*> ctx_set_current{"cuCtxSetCurrent"};
constexpr Call<Device*> ctx_get_device{"cuCtxGetDevice"};
constexpr Call<> ctx_synchronize{"cuCtxSynchronize"};

constexpr Call<Address*, size_t> mem_alloc{"cuMemAlloc_v2"};
constexpr Call<Address> mem_free{"cuMemFree_v2"};
constexpr Call<size_t*, size_t*> mem_get_info{"cuMemGetInfo_v2"};
constexpr Call<Address, const void*, size_t> memcpy_h_to_d{"cuMemcpyHtoD_v2"};
constexpr Call<void*, Address, size_t> memcpy_d_to_h{"cuMemcpyDtoH_v2"};
constexpr Call<Address, Address, size_t> memcpy_d_to_d{"cuMemcpyDtoD_v2"};
constexpr Call<Address, unsigned char, size_t> memset_d8{"cuMemsetD8_v2"};
constexpr Call<Address, unsigned, size_t> memset_d32{"cuMemsetD32_v2"};
constexpr Call<IpcHandle*, Address> ipc_get_mem_handle{"cuIpcGetMemHandle"};

constexpr Call<size_t*, const AllocationProperties*, Granularity> mem_get_allocation_granularity{
    "cuMemGetAllocationGranularity"};
constexpr Call<Address*, size_t, size_t, Address, Flags> mem_address_reserve{"cuMemAddressReserve"};
constexpr Call<Address, size_t> mem_address_free{"cuMemAddressFree"};
constexpr Call<Allocation*, size_t, const AllocationProperties*, Flags> mem_create{"cuMemCreate"};
constexpr Call<Allocation> mem_release{"cuMemRelease"};
constexpr Call<Address, size_t, size_t, Allocation, Flags> mem_map{"cuMemMap"};
constexpr Call<Address, size_t> mem_unmap{"cuMemUnmap"};
constexpr Call<Address, size_t, const MemoryAccess*, size_t> mem_set_access{"cuMemSetAccess"};

constexpr Call<Module**, const void*> module_load_data{"cuModuleLoadData"};
constexpr Call<Module*> module_unload{"cuModuleUnload"};
constexpr Call<Function**, Module*, const char*> module_get_function{"cuModuleGetFunction"};
constexpr Call<int*, FunctionAttribute, Function*> func_get_attribute{"cuFuncGetAttribute"};
constexpr Call<Function*, FunctionAttribute, int> func_set_attribute{"cuFuncSetAttribute"};
constexpr Call<Function*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
               Stream*, void**, void**>
    launch_kernel{"cuLaunchKernel"};

constexpr Call<Event**, unsigned> event_create{"cuEventCreate"};
constexpr Call<Event*, Stream*> event_record{"cuEventRecord"};
constexpr Call<Event*> event_synchronize{"cuEventSynchronize"};
constexpr Call<float*, Event*, Event*> event_elapsed_time{"cuEventElapsedTime"};

constexpr Call<unsigned, JitOption*, std::uintptr_t*, Link**> link_create{"cuLinkCreate_v2"};
constexpr Call<Link*, JitInput, const void*, size_t, const char*, unsigned, JitOption*, void**>
    link_add_data{"cuLinkAddData_v2"};
constexpr Call<Link*, const char**, size_t*> link_complete{"cuLinkComplete"};
constexpr Call<Link*> link_destroy{"cuLinkDestroy"};

}  // namespace convcheck::cu

namespace convcheck::nvml {

enum class Status { success = 0 };
enum class InitFlags : unsigned { no_attach = 2 };

constexpr Symbol<Status(InitFlags)> init_with_flags{"nvmlInitWithFlags"};
constexpr Symbol<Status(char*, unsigned)> system_get_driver_version{"nvmlSystemGetDriverVersion"};
constexpr Symbol<Status()> shutdown{"nvmlShutdown"};

}  // namespace convcheck::nvml
