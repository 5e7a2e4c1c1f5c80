#include "arrays/kernel_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/cuda_driver.hpp"
#include "device/cuda_module.hpp"

namespace convcheck {
namespace {

class KernelRunner : public ArrayRunner {
 public:
  KernelRunner(const ArraySubject& kernel, KernelImage image, const DeviceEntry& gpu,
               Module& device)
      : kernel_(kernel), parameters_(std::move(image.parameters)), device_(device) {
    const std::string cubin = image.is_ptx ? compile_in_driver(image.code, gpu) : image.code;
    const int status = driver_.call("cuModuleLoadData", &module_, cubin.data());
    if (constexpr int no_binary_for_gpu = 209; status == no_binary_for_gpu) {
      throw DeviceError(
          fmt::format("{} has no code for this GPU, which is {}", kernel.file, gpu.architecture),
          Reason::needs_arch);
    }
    check_cuda(status, "cuModuleLoadData");
    cuda_call("cuModuleGetFunction", &function_, module_, image.entry.c_str());
    constexpr int most_dynamic_shared_bytes = 8;
    cuda_call("cuFuncSetAttribute", function_, most_dynamic_shared_bytes,
              static_cast<int>(kernel.shared_bytes));
  }
  KernelRunner(const KernelRunner&) = delete;
  KernelRunner& operator=(const KernelRunner&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the function.
  ~KernelRunner() override { driver_.call("cuModuleUnload", module_); }

  void run(Arrays& arrays) override {
    // The driver reads as many of a value's low bytes as its parameter has.
    std::vector<u64> values(parameters_.size());
    std::vector<void*> arguments(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const Term& term = kernel_.args[i];
      values[i] = term.quantity == Quantity::list ? place_list(term, list_slot + i, arrays)
                                                  : value_of(term, arrays, parameters_[i]);
      if (term.quantity == Quantity::scale && is_pointer(parameters_[i]))
        values[i] = place_words({&values[i], 1}, list_slot + i);
      arguments[i] = &values[i];
    }
    std::array grid{1U, 1U, 1U};
    std::array block{1U, 1U, 1U};
    // An empty array gets one block, which must do nothing.
    for (size_t i = 0; i < kernel_.grid.size(); ++i) {
      grid.at(i) =
          static_cast<unsigned>(std::clamp<u64>(value_of(kernel_.grid[i], arrays), 1, UINT32_MAX));
    }
    std::ranges::copy(kernel_.block, block.begin());
    cuda_call("cuLaunchKernel", function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
              kernel_.shared_bytes, nullptr, arguments.data(), nullptr);
    cuda_call("cuCtxSynchronize");
  }

  bool is_given_dst() const override { return true; }

 private:
  static u64 value_of(const Term& term, const Arrays& arrays,
                      const Parameter& parameter = {8, Parameter::Type::integer}) {
    const Shape& shape = arrays.shape;
    const auto divided = [&](u64 count) { return (count + term.divisor - 1) / term.divisor; };
    switch (term.quantity) {
      case Quantity::src: return reinterpret_cast<u64>(arrays.src.address());
      case Quantity::dst: return reinterpret_cast<u64>(arrays.dst.address());
      case Quantity::rbits: return reinterpret_cast<u64>(arrays.rbits.value().address());
      case Quantity::block_scales:
        return reinterpret_cast<u64>(arrays.block_scales.value().address());
      case Quantity::n: return divided(shape.length());
      case Quantity::rows: return divided(shape.rows);
      case Quantity::cols: return divided(shape.cols);
      case Quantity::src_stride: return divided(shape.cols + shape.src_gap);
      case Quantity::dst_stride: return divided(shape.cols + shape.dst_gap);
      case Quantity::scale: return arrays.operands.scale;
      case Quantity::zero_point: return static_cast<u64>(arrays.operands.zero_point);
      case Quantity::literal:
      case Quantity::list: break;
    }
    return literal_bits(term.number, parameter).value();
  }

  u64 place_list(const Term& list, size_t slot, const Arrays& arrays) {
    std::vector<u64> items(list.items.size());
    std::ranges::transform(list.items, items.begin(),
                           [&](const Term& item) { return value_of(item, arrays); });
    return place_words(items, slot);
  }

  u64 place_words(std::span<const u64> items, size_t slot) {
    const PlacedArray placed(device_, slot, {.row_bytes = items.size_bytes()});
    placed.upload(0, std::as_bytes(items));
    return reinterpret_cast<u64>(placed.address());
  }

  const Library& driver_ = cuda_driver();
  const ArraySubject& kernel_;
  std::vector<Parameter> parameters_;
  Module& device_;
  void* module_ = nullptr;
  void* function_ = nullptr;
};

}  // namespace

std::unique_ptr<ArrayRunner> load_kernel(const ArraySubject& kernel, KernelImage image,
                                         const DeviceEntry& gpu, Module& device) {
  return std::make_unique<KernelRunner>(kernel, std::move(image), gpu, device);
}

}  // namespace convcheck
