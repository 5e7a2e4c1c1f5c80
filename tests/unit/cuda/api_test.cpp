// convcheck declares the driver's functions itself. This holds them to the toolkit's headers.
#include "cuda/api.hpp"

#include <cuda.h>
#include <nvrtc.h>

#include <string>
#include <type_traits>

#include "build/nvrtc_api.hpp"
#include "catch.hpp"

namespace convcheck {
namespace {

// What matters to a caller: its size, and whether it goes in a floating-point register.
template <class T>
std::string passed_as() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is what is passed.
  return (std::is_floating_point_v<T> ? "float" : "") + std::to_string(sizeof(T)) + ' ';
}

template <class Result, class... Parameters>
std::string calling_shape(Result (*)(Parameters...)) {
  return (passed_as<Result>() + ... + passed_as<Parameters>());
}

template <class Theirs, class Ours>
bool declares(Symbol<Ours> ours, const std::string& name) {
  const bool has_name = ours.name == name || ours.name == name + "_v2";
  return has_name &&
         calling_shape(static_cast<Ours*>(nullptr)) == calling_shape(static_cast<Theirs*>(nullptr));
}

#define CHECK_DECLARES(ours, theirs) CHECK(declares<decltype(theirs)>(ours, #theirs))

template <class Ours, class Theirs>
bool equal(Ours ours, Theirs theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

TEST_CASE("a declaration with a wrong name, width or count of parameters is told apart", "[cuda]") {
  using Theirs = decltype(cuMemAlloc);
  CHECK_FALSE(declares<Theirs>(cu::Call<cu::Address*, size_t>{"cuMemFree"}, "cuMemAlloc"));
  CHECK_FALSE(declares<Theirs>(cu::Call<cu::Address*, unsigned>{"cuMemAlloc"}, "cuMemAlloc"));
  CHECK_FALSE(declares<Theirs>(cu::Call<cu::Address*>{"cuMemAlloc"}, "cuMemAlloc"));
}

TEST_CASE("each function is declared as the toolkit declares it", "[cuda]") {
  CHECK_DECLARES(cu::init, cuInit);
  CHECK_DECLARES(cu::get_error_name, cuGetErrorName);
  CHECK_DECLARES(cu::get_error_string, cuGetErrorString);
  CHECK_DECLARES(cu::device_get_count, cuDeviceGetCount);
  CHECK_DECLARES(cu::device_get, cuDeviceGet);
  CHECK_DECLARES(cu::device_get_name, cuDeviceGetName);
  CHECK_DECLARES(cu::device_get_attribute, cuDeviceGetAttribute);
  CHECK_DECLARES(cu::primary_ctx_set_flags, cuDevicePrimaryCtxSetFlags);
  CHECK_DECLARES(cu::primary_ctx_retain, cuDevicePrimaryCtxRetain);
  CHECK_DECLARES(cu::ctx_set_current, cuCtxSetCurrent);
  CHECK_DECLARES(cu::ctx_get_device, cuCtxGetDevice);
  CHECK_DECLARES(cu::ctx_synchronize, cuCtxSynchronize);
  CHECK_DECLARES(cu::mem_alloc, cuMemAlloc);
  CHECK_DECLARES(cu::mem_free, cuMemFree);
  CHECK_DECLARES(cu::mem_get_info, cuMemGetInfo);
  CHECK_DECLARES(cu::memcpy_h_to_d, cuMemcpyHtoD);
  CHECK_DECLARES(cu::memcpy_d_to_h, cuMemcpyDtoH);
  CHECK_DECLARES(cu::memcpy_d_to_d, cuMemcpyDtoD);
  CHECK_DECLARES(cu::memset_d8, cuMemsetD8);
  CHECK_DECLARES(cu::memset_d32, cuMemsetD32);
  CHECK_DECLARES(cu::ipc_get_mem_handle, cuIpcGetMemHandle);
  CHECK_DECLARES(cu::mem_get_allocation_granularity, cuMemGetAllocationGranularity);
  CHECK_DECLARES(cu::mem_address_reserve, cuMemAddressReserve);
  CHECK_DECLARES(cu::mem_address_free, cuMemAddressFree);
  CHECK_DECLARES(cu::mem_create, cuMemCreate);
  CHECK_DECLARES(cu::mem_release, cuMemRelease);
  CHECK_DECLARES(cu::mem_map, cuMemMap);
  CHECK_DECLARES(cu::mem_unmap, cuMemUnmap);
  CHECK_DECLARES(cu::mem_set_access, cuMemSetAccess);
  CHECK_DECLARES(cu::module_load_data, cuModuleLoadData);
  CHECK_DECLARES(cu::module_unload, cuModuleUnload);
  CHECK_DECLARES(cu::module_get_function, cuModuleGetFunction);
  CHECK_DECLARES(cu::func_get_attribute, cuFuncGetAttribute);
  CHECK_DECLARES(cu::func_set_attribute, cuFuncSetAttribute);
  CHECK_DECLARES(cu::launch_kernel, cuLaunchKernel);
  CHECK_DECLARES(cu::event_create, cuEventCreate);
  CHECK_DECLARES(cu::event_record, cuEventRecord);
  CHECK_DECLARES(cu::event_synchronize, cuEventSynchronize);
  CHECK_DECLARES(cu::event_elapsed_time, cuEventElapsedTime);
  CHECK_DECLARES(cu::link_create, cuLinkCreate);
  CHECK_DECLARES(cu::link_add_data, cuLinkAddData);
  CHECK_DECLARES(cu::link_complete, cuLinkComplete);
  CHECK_DECLARES(cu::link_destroy, cuLinkDestroy);
  CHECK_DECLARES(nvrtc::version, nvrtcVersion);
  CHECK_DECLARES(nvrtc::get_num_supported_archs, nvrtcGetNumSupportedArchs);
  CHECK_DECLARES(nvrtc::get_supported_archs, nvrtcGetSupportedArchs);
  CHECK_DECLARES(nvrtc::create_program, nvrtcCreateProgram);
  CHECK_DECLARES(nvrtc::compile_program, nvrtcCompileProgram);
  CHECK_DECLARES(nvrtc::destroy_program, nvrtcDestroyProgram);
  CHECK_DECLARES(nvrtc::get_error_string, nvrtcGetErrorString);
  CHECK_DECLARES(nvrtc::log.get_size, nvrtcGetProgramLogSize);
  CHECK_DECLARES(nvrtc::log.get_bytes, nvrtcGetProgramLog);
  CHECK_DECLARES(nvrtc::ptx.get_size, nvrtcGetPTXSize);
  CHECK_DECLARES(nvrtc::ptx.get_bytes, nvrtcGetPTX);
  CHECK_DECLARES(nvrtc::cubin.get_size, nvrtcGetCUBINSize);
  CHECK_DECLARES(nvrtc::cubin.get_bytes, nvrtcGetCUBIN);
}

TEST_CASE("each constant and struct is as the toolkit has it", "[cuda]") {
  CHECK(equal(cu::Status::deinitialized, CUDA_ERROR_DEINITIALIZED));
  CHECK(equal(cu::Status::call_requires_newer_driver, CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER));
  CHECK(equal(cu::Status::device_not_licensed, CUDA_ERROR_DEVICE_NOT_LICENSED));
  CHECK(equal(cu::Status::ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE));
  CHECK(equal(cu::Status::nvlink_uncorrectable, CUDA_ERROR_NVLINK_UNCORRECTABLE));
  CHECK(equal(cu::Status::operating_system, CUDA_ERROR_OPERATING_SYSTEM));
  CHECK(equal(cu::Status::launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT));
  CHECK(equal(cu::Status::mps_connection_failed, CUDA_ERROR_MPS_CONNECTION_FAILED));
  CHECK(equal(cu::Status::mps_rpc_failure, CUDA_ERROR_MPS_RPC_FAILURE));
  CHECK(equal(cu::Status::mps_server_not_ready, CUDA_ERROR_MPS_SERVER_NOT_READY));
  CHECK(equal(cu::Status::mps_max_clients_reached, CUDA_ERROR_MPS_MAX_CLIENTS_REACHED));
  CHECK(equal(cu::Status::mps_max_connections_reached, CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED));
  CHECK(equal(cu::Status::mps_client_terminated, CUDA_ERROR_MPS_CLIENT_TERMINATED));
  CHECK(equal(cu::Status::external_device, CUDA_ERROR_EXTERNAL_DEVICE));
  CHECK(equal(cu::Status::unknown, CUDA_ERROR_UNKNOWN));
  CHECK(equal(cu::Status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY));
  CHECK(equal(cu::Status::not_initialized, CUDA_ERROR_NOT_INITIALIZED));
  CHECK(equal(cu::Status::stub_library, CUDA_ERROR_STUB_LIBRARY));
  CHECK(equal(cu::Status::device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE));
  CHECK(equal(cu::Status::no_device, CUDA_ERROR_NO_DEVICE));
  CHECK(equal(cu::Status::invalid_device, CUDA_ERROR_INVALID_DEVICE));
  CHECK(equal(cu::Status::no_binary_for_gpu, CUDA_ERROR_NO_BINARY_FOR_GPU));
  CHECK(equal(cu::Status::invalid_ptx, CUDA_ERROR_INVALID_PTX));
  CHECK(equal(cu::Status::jit_compiler_not_found, CUDA_ERROR_JIT_COMPILER_NOT_FOUND));
  CHECK(equal(cu::Status::unsupported_ptx_version, CUDA_ERROR_UNSUPPORTED_PTX_VERSION));
  CHECK(equal(cu::Status::jit_compilation_disabled, CUDA_ERROR_JIT_COMPILATION_DISABLED));
  CHECK(equal(cu::Status::system_not_ready, CUDA_ERROR_SYSTEM_NOT_READY));
  CHECK(equal(cu::Status::system_driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH));
  CHECK(
      equal(cu::Status::compat_not_supported_on_device, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE));
  CHECK(equal(cu::DeviceAttribute::multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  CHECK(equal(cu::DeviceAttribute::compute_capability_major,
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
  CHECK(equal(cu::DeviceAttribute::compute_capability_minor,
              CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  CHECK(equal(cu::DeviceAttribute::max_shared_memory_per_block_optin,
              CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  CHECK(equal(cu::DeviceAttribute::virtual_memory_management_supported,
              CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED));
  CHECK(equal(cu::FunctionAttribute::shared_size_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  CHECK(equal(cu::FunctionAttribute::max_dynamic_shared_size_bytes,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  CHECK(equal(cu::JitOption::error_log_buffer, CU_JIT_ERROR_LOG_BUFFER));
  CHECK(equal(cu::JitOption::error_log_buffer_size_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
  CHECK(equal(cu::JitInput::ptx, CU_JIT_INPUT_PTX));
  CHECK(equal(cu::ContextFlags::sched_yield, CU_CTX_SCHED_YIELD));
  CHECK(equal(cu::Granularity::minimum, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CHECK(equal(cu::MemoryLocation{}.type, CU_MEM_LOCATION_TYPE_DEVICE));
  CHECK(equal(cu::AllocationProperties{}.type, CU_MEM_ALLOCATION_TYPE_PINNED));
  CHECK(equal(cu::MemoryAccess{}.flags, CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
  CHECK(sizeof(cu::AllocationProperties) == sizeof(CUmemAllocationProp));
  CHECK(sizeof(cu::MemoryAccess) == sizeof(CUmemAccessDesc));
  CHECK(sizeof(cu::IpcHandle) == sizeof(CUipcMemHandle));
}

}  // namespace
}  // namespace convcheck
