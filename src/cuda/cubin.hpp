#pragma once

#include <array>
#include <string>

#include "cuda/driver.hpp"

namespace convcheck {

// A kernel of a LoadedCubin.
class GpuFunction {
 public:
  explicit GpuFunction(cu::Function* function) : function_(function) {}

  // Whether it has any `__shared__` variable of a fixed size.
  bool has_static_shared_memory() const;
  // Each later launch gets so many bytes of dynamic shared memory.
  void set_shared_bytes(unsigned bytes);
  // Does not wait for the kernel.
  void start(std::array<unsigned, 3> grid, std::array<unsigned, 3> block, void** arguments) const;

 private:
  cu::Function* function_;
  unsigned shared_bytes_ = 0;
};

// Machine code on the open GPU, with its own global variables.
class LoadedCubin {
 public:
  // If it has no code for this GPU, the DeviceError calls it `name`.
  LoadedCubin(const std::string& cubin, const std::string& name, const DeviceEntry& gpu);
  LoadedCubin(const LoadedCubin&) = delete;
  LoadedCubin& operator=(const LoadedCubin&) = delete;
  ~LoadedCubin() { cuda_release(cu::module_unload, module_); }

  GpuFunction function(const std::string& entry) const;

 private:
  cu::Module* module_ = nullptr;
};

}  // namespace convcheck
