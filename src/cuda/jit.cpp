#include "cuda/jit.hpp"

#include <fmt/core.h>
#include <link.h>

#include <filesystem>

#include "build/cache.hpp"
#include "build/compile.hpp"
#include "cuda/driver.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

// Changes with the driver's own files, and with the variables that steer its compiler.
std::string driver_compiler_identity() {
  std::string identity;
  const auto add_if_driver = [](dl_phdr_info* library, size_t /*size*/, void* text) {
    const std::filesystem::path path = library->dlpi_name;
    if (!path.filename().native().starts_with("libcuda.so")) return 0;
    // The compiler is loaded when it is first needed, and comes with the driver.
    for (const auto& file : {path, path.parent_path() / "libnvidia-ptxjitcompiler.so.1"})
      *static_cast<std::string*>(text) += fmt::format("{} {}\n", file.string(), rough_state(file));
    return 1;
  };
  dl_iterate_phdr(add_if_driver, &identity);
  for (const char* variable : {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "LD_LIBRARY_PATH"})
    identity += environment_variable(variable) + '\n';
  return identity;
}

std::string link_ptx(const std::string& ptx) {
  std::array<char, 4096> log{};
  std::array options{cu::JitOption::error_log_buffer, cu::JitOption::error_log_buffer_size_bytes};
  std::array values{reinterpret_cast<uintptr_t>(log.data()), uintptr_t{log.size() - 1}};
  cu::Link* link = nullptr;
  cuda_call(cu::link_create, options.size(), options.data(), values.data(), &link);
  const Library& driver = cuda_driver();
  cu::Status status = driver[cu::link_add_data](link, cu::JitInput::ptx, ptx.c_str(),
                                                ptx.size() + 1, "module.ptx", 0, nullptr, nullptr);
  const char* image = nullptr;
  size_t size = 0;
  if (status == cu::Status::success) status = driver[cu::link_complete](link, &image, &size);
  std::string cubin = status == cu::Status::success ? std::string(image, size) : "";
  cuda_call(cu::link_destroy, link);
  if (status == cu::Status::invalid_ptx)
    throw BuildError(std::string("the driver's compiler: ") + log.data());
  check_cuda(status, "cuLinkAddData");
  return cubin;
}

}  // namespace

std::string compile_in_driver(const std::string& ptx, const DeviceEntry& gpu) {
  if (gpu.driver.empty()) return link_ptx(ptx);  // An upgrade could not be told from the key.
  const std::string key =
      driver_compiler_identity() + gpu.driver + '\n' + gpu.architecture + '\n' + ptx;
  if (auto cached = cache_lookup(key)) return cached->artifact;
  std::string cubin = link_ptx(ptx);
  cache_store(key, {cubin});
  return cubin;
}

}  // namespace convcheck
