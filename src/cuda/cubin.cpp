#include "cuda/cubin.hpp"

#include <fmt/core.h>

#include "device/module.hpp"

namespace convcheck {

bool GpuFunction::has_static_shared_memory() const {
  int bytes = 0;
  cuda_call(cu::func_get_attribute, &bytes, cu::FunctionAttribute::shared_size_bytes, function_);
  return bytes != 0;
}

void GpuFunction::set_shared_bytes(unsigned bytes) {
  cuda_call(cu::func_set_attribute, function_, cu::FunctionAttribute::max_dynamic_shared_size_bytes,
            static_cast<int>(bytes));
  shared_bytes_ = bytes;
}

void GpuFunction::start(std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
                        void** arguments) const {
  cuda_call(cu::launch_kernel, function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
            shared_bytes_, nullptr, arguments, nullptr);
}

LoadedCubin::LoadedCubin(const std::string& cubin, const std::string& name,
                         const DeviceEntry& gpu) {
  const cu::Status status = cuda_driver()[cu::module_load_data](&module_, cubin.data());
  if (status == cu::Status::no_binary_for_gpu) {
    throw DeviceError(
        fmt::format("{} has no code for this GPU, which is {}", name, gpu.architecture),
        Reason::needs_arch);
  }
  check_cuda(status, cu::module_load_data.name);
}

GpuFunction LoadedCubin::function(const std::string& entry) const {
  cu::Function* function = nullptr;
  cuda_call(cu::module_get_function, &function, module_, entry.c_str());
  return GpuFunction(function);
}

}  // namespace convcheck
