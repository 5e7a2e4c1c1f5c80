#include "kernel/runner.hpp"

#include <algorithm>

#include "kernel/arguments.hpp"

namespace convcheck {
namespace {

class KernelRunner : public ArrayRunner {
 public:
  KernelRunner(const Case& subject_case, KernelImage image, Module& device)
      : case_(subject_case),
        kernel_(std::get<KernelSubject>(subject_case.subject.kind)),
        parameters_(std::move(image.parameters)),
        device_(device),
        loaded_(device.load_kernel({kernel_.file, image.entry, image.is_ptx, std::move(image.code),
                                    kernel_.shared_bytes})) {}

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
    std::array block{1U, 1U, 1U};
    std::ranges::copy(kernel_.block, block.begin());
    loaded_->launch(grid_for(arrays.shape), block, arguments);
  }

  bool is_given_dst() const override { return true; }
  bool may_use_scratch_memory() const override { return loaded_->uses_shared_memory(); }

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
    return &array == &arrays.dst || (block_rule(case_) != nullptr && block_rule(case_)->quantises &&
                                     &array == &arrays.block_scales.value());
  }

  u32* fenced_copy(const PlacedArray& array, const Arrays& arrays, size_t number) {
    constexpr size_t widest_vector = 16;
    if (number == fenced_.size()) fenced_.push_back(device_.allocate_fenced());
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

  const Case& case_;
  const KernelSubject& kernel_;
  std::vector<Parameter> parameters_;
  Module& device_;
  std::vector<std::unique_ptr<DeviceBuffer>> fenced_;  // One for each input.
  std::unique_ptr<Kernel> loaded_;
};

}  // namespace

std::unique_ptr<ArrayRunner> kernel_runner(const Case& subject_case, KernelImage image,
                                           Module& device) {
  return std::make_unique<KernelRunner>(subject_case, std::move(image), device);
}

}  // namespace convcheck
