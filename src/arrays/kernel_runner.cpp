#include "arrays/kernel_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "arrays/arguments.hpp"
#include "device/cuda_driver.hpp"
#include "device/cuda_module.hpp"
#include "device/memory.hpp"

namespace convcheck {
namespace {

class KernelRunner : public ArrayRunner {
 public:
  KernelRunner(const Case& subject_case, KernelImage image, const DeviceEntry& gpu, Module& device)
      : case_(subject_case),
        kernel_(subject_case.subject.array),
        parameters_(std::move(image.parameters)),
        device_(device) {
    const std::string cubin = image.is_ptx ? compile_in_driver(image.code, gpu) : image.code;
    const int status = driver_.call("cuModuleLoadData", &module_, cubin.data());
    if (constexpr int no_binary_for_gpu = 209; status == no_binary_for_gpu) {
      throw DeviceError(
          fmt::format("{} has no code for this GPU, which is {}", kernel_.file, gpu.architecture),
          Reason::needs_arch);
    }
    check_cuda(status, "cuModuleLoadData");
    cuda_call("cuModuleGetFunction", &function_, module_, image.entry.c_str());
    constexpr int most_dynamic_shared_bytes = 8;
    cuda_call("cuFuncSetAttribute", function_, most_dynamic_shared_bytes,
              static_cast<int>(kernel_.shared_bytes));
    uses_shared_memory_ = kernel_.shared_bytes != 0 || uses_shared_memory(function_);
  }
  KernelRunner(const KernelRunner&) = delete;
  KernelRunner& operator=(const KernelRunner&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the function.
  ~KernelRunner() override { driver_.call("cuModuleUnload", module_); }

  void run(Arrays& arrays) override {
    size_t slot = list_slot;
    size_t fences = 0;
    const ArgumentPlaces places{[&](const PlacedArray& array) {
                                  return arrays.fence == Fence::none || is_output(array, arrays)
                                             ? array.address()
                                             : fenced_copy(array, arrays, fences++);
                                },
                                [&](std::span<const std::byte> bytes) {
                                  const PlacedArray placed(device_, slot++,
                                                           {.row_bytes = bytes.size()});
                                  placed.upload(0, bytes);
                                  return placed.address();
                                }};
    std::vector<std::vector<std::byte>> values(parameters_.size());
    std::vector<void*> arguments(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = argument_bytes(kernel_.args[i], parameters_[i], case_, arrays, places);
      arguments[i] = values[i].data();
    }
    const std::array grid = grid_for(arrays.shape);
    std::array block{1U, 1U, 1U};
    std::ranges::copy(kernel_.block, block.begin());
    cuda_call("cuLaunchKernel", function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
              kernel_.shared_bytes, nullptr, arguments.data(), nullptr);
    cuda_call("cuCtxSynchronize");
  }

  bool is_given_dst() const override { return true; }
  bool may_use_scratch_memory() const override { return uses_shared_memory_; }

  bool takes_huge_array(const Shape& shape) const override {
    const std::array grid = grid_for(shape);
    return grid[0] <= INT32_MAX && std::max(grid[1], grid[2]) <= UINT16_MAX &&
           has_64_bit_length(case_, parameters_, shape);
  }

 private:
  // An empty array gets one block, which must do nothing.
  std::array<unsigned, 3> grid_for(const Shape& shape) const {
    std::array grid{1U, 1U, 1U};
    for (size_t i = 0; i < kernel_.grid.size(); ++i) {
      grid.at(i) = static_cast<unsigned>(
          std::clamp<u64>(count_of(kernel_.grid[i], case_, shape), 1, UINT32_MAX));
    }
    return grid;
  }

  bool is_output(const PlacedArray& array, const Arrays& arrays) const {
    return &array == &arrays.dst ||
           (case_.block && case_.block->quantises && &array == &arrays.block_scales.value());
  }

  u32* fenced_copy(const PlacedArray& array, const Arrays& arrays, size_t number) {
    constexpr size_t widest_vector = 16;
    if (number == fenced_.size()) fenced_.push_back(allocate_fenced_on_gpu());
    DeviceBuffer* buffer = fenced_[number].get();
    if (buffer == nullptr) return array.address();
    const size_t size =
        round_up(array.size(), &array == &arrays.src ? arrays.fence_align : widest_vector);
    const size_t start = arrays.fence == Fence::after ? buffer->size() - size : 0;
    std::vector<std::byte> bytes(array.size());
    array.download(0, bytes);
    buffer->upload(start, bytes);
    return buffer->address(start);
  }

  const Library& driver_ = cuda_driver();
  const Case& case_;
  const ArraySubject& kernel_;
  std::vector<Parameter> parameters_;
  Module& device_;
  std::vector<std::unique_ptr<DeviceBuffer>> fenced_;  // One for each input.
  void* module_ = nullptr;
  void* function_ = nullptr;
  bool uses_shared_memory_ = false;
};

}  // namespace

std::unique_ptr<ArrayRunner> load_kernel(const Case& subject_case, KernelImage image,
                                         const DeviceEntry& gpu, Module& device) {
  return std::make_unique<KernelRunner>(subject_case, std::move(image), gpu, device);
}

}  // namespace convcheck
