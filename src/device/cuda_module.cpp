#include "device/cuda_module.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "build/cache.hpp"
#include "build/compile.hpp"
#include "build/driver_identity.hpp"
#include "device/cuda_driver.hpp"
#include "device/memory.hpp"

namespace convcheck {
namespace {

constexpr unsigned block_threads = harness_block_threads;
constexpr unsigned most_threads_outside_a_sweep = 1 << 16;

// GPU memory that only grows, so that most launches allocate nothing.
class GpuBuffer {
 public:
  u32* with_room_for(size_t words) {
    if (words > capacity_) {
      if (address_ != nullptr) cuda_call("cuMemFree_v2", address_);
      address_ = nullptr;
      capacity_ = 0;
      const size_t wanted = std::max<size_t>(words, 1 << 21);
      cuda_call("cuMemAlloc_v2", &address_, wanted * sizeof(u32));
      capacity_ = wanted;
    }
    return address_;
  }

 private:
  u32* address_ = nullptr;
  size_t capacity_ = 0;
};

// What all of a process's modules share.
struct GpuWorkspace {
  GpuWorkspace() {
    cuda_call("cuEventCreate", &start, 0U);
    cuda_call("cuEventCreate", &end, 0U);
  }
  GpuBuffer in;
  GpuBuffer out;
  GpuBuffer room;
  void* start = nullptr;
  void* end = nullptr;
};

class GpuModule : public Module {
 public:
  explicit GpuModule(std::string cubin) : cubin_(std::move(cubin)) {
    cuda_call("cuModuleLoadData", &module_, cubin_.data());
  }
  GpuModule(const GpuModule&) = delete;
  GpuModule& operator=(const GpuModule&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): every driver has the function.
  ~GpuModule() override { driver_.call("cuModuleUnload", module_); }

  double launch(const Work& work) override {
    static GpuWorkspace space;
    void* function = nullptr;
    cuda_call("cuModuleGetFunction", &function, module_, work.entry.c_str());
    const unsigned threads =
        work.is_sweep ? work.count : std::min(work.count, most_threads_outside_a_sweep);
    const unsigned blocks = (threads + block_threads - 1) / block_threads;
    u32* in = space.in.with_room_for(work.in.size());
    Launch arguments{in, space.out.with_room_for(work.out.size()),
                     space.room.with_room_for(size_t{blocks} * block_threads *
                                              static_cast<size_t>(work.room_words)),
                     work.count, poison};
    arguments.task = work.task;
    arguments.arrays = work.arrays;
    void* parameters = &arguments;

    if (!work.in.empty()) cuda_call("cuMemcpyHtoD_v2", in, work.in.data(), work.in.size_bytes());
    if (!work.out.empty()) cuda_call("cuMemsetD32_v2", arguments.out, 0U, work.out.size());
    if (uses_shared_memory(function)) poison_scratch_memory();
    cuda_call("cuEventRecord", space.start, nullptr);
    cuda_call("cuLaunchKernel", function, blocks, 1U, 1U, block_threads, 1U, 1U, 0U, nullptr,
              &parameters, nullptr);
    cuda_call("cuEventRecord", space.end, nullptr);
    if (work.out.empty()) {
      cuda_call("cuEventSynchronize", space.end);
    } else {
      cuda_call("cuMemcpyDtoH_v2", work.out.data(), arguments.out, work.out.size_bytes());
    }
    float milliseconds = 0;
    cuda_call("cuEventElapsedTime", &milliseconds, space.start, space.end);
    return milliseconds / 1e3;
  }

  std::unique_ptr<DeviceBuffer> allocate(size_t bytes) override { return allocate_on_gpu(bytes); }
  bool reset() override {
    cuda_call("cuModuleUnload", std::exchange(module_, nullptr));
    cuda_call("cuModuleLoadData", &module_, cubin_.data());
    shared_poison_ = poison;
    return true;
  }

  size_t free_bytes() const override { return gpu_bytes().free; }

  DeviceTraits traits() const override {
    // The rest is for the other arrays, the subject's own temporaries, and other workers. Their
    // share makes no difference unless memory is short.
    constexpr size_t parts = 24;
    const GpuBytesLeft bytes = gpu_bytes();
    return {.sweep_array_bytes =
                std::min({size_t{1} << 32, bytes.total / parts,
                          bytes.free > bytes.total / 4 ? bytes.free : bytes.free / parts}),
            .sweep_array_blocks = 1 << 21,
            .swept_blocks = 1 << 26,
            .examined_spans = 1 << 16,
            .most_examined_work = ~u64{0},
            .long_array_elements = 1 << 24,
            .interleaves_spans = true};
  }

  std::vector<bool> differing_periods(const DeviceBuffer& buffer, size_t offset, size_t period,
                                      size_t size) override {
    const Periods periods{buffer.address<unsigned char>(offset), period, size / period};
    const auto in = std::bit_cast<std::array<u32, sizeof periods / sizeof(u32)>>(periods);
    std::vector<u32> differs(periods.count);
    if (differs.empty()) return {};
    launch({.entry = "convcheck_compare_periods",
            .count = 1 << 18,
            .in = in,
            .out = differs,
            .is_sweep = true});
    return {differs.begin(), differs.end()};
  }

  // Each block takes all that a block may have, so each multiprocessor gets some in turn.
  void poison_scratch_memory() override {
    constexpr int multiprocessors_attribute = 16;
    constexpr int most_shared_bytes_attribute = 97;
    constexpr int dynamic_shared_bytes_attribute = 8;
    constexpr int blocks_for_a_multiprocessor = 4;
    void* function = nullptr;
    int device = 0;
    int multiprocessors = 0;
    int bytes = 0;
    cuda_call("cuModuleGetFunction", &function, module_, "convcheck_poison_shared_memory");
    cuda_call("cuCtxGetDevice", &device);
    cuda_call("cuDeviceGetAttribute", &multiprocessors, multiprocessors_attribute, device);
    cuda_call("cuDeviceGetAttribute", &bytes, most_shared_bytes_attribute, device);
    cuda_call("cuFuncSetAttribute", function, dynamic_shared_bytes_attribute, bytes);
    // One poison may be a right answer, so its complement comes next.
    shared_poison_ = ~shared_poison_;
    auto words = static_cast<unsigned>(bytes / sizeof(u32));
    std::array<void*, 2> parameters{&shared_poison_, &words};
    cuda_call("cuLaunchKernel", function,
              static_cast<unsigned>(blocks_for_a_multiprocessor * multiprocessors), 1U, 1U,
              block_threads, 1U, 1U, static_cast<unsigned>(bytes), nullptr, parameters.data(),
              nullptr);
  }

 private:
  const Library& driver_ = cuda_driver();
  std::string cubin_;
  void* module_ = nullptr;
  u32 shared_poison_ = poison;
};

std::string link_ptx(const std::string& ptx) {
  constexpr int error_log_option = 5;
  constexpr int error_log_size_option = 6;
  constexpr int ptx_input = 1;
  constexpr int invalid_ptx = 218;
  std::array<char, 4096> log{};
  std::array options{error_log_option, error_log_size_option};
  std::array values{reinterpret_cast<uintptr_t>(log.data()), uintptr_t{log.size() - 1}};
  void* link = nullptr;
  cuda_call("cuLinkCreate_v2", static_cast<unsigned>(options.size()), options.data(), values.data(),
            &link);
  int status = cuda_driver().call("cuLinkAddData_v2", link, ptx_input, ptx.c_str(), ptx.size() + 1,
                                  "module.ptx", 0U, nullptr, nullptr);
  const char* image = nullptr;
  size_t size = 0;
  if (status == 0) status = cuda_driver().call("cuLinkComplete", link, &image, &size);
  std::string cubin = status == 0 ? std::string(image, size) : "";
  cuda_call("cuLinkDestroy", link);
  if (status == invalid_ptx) throw BuildError(std::string("the driver's compiler: ") + log.data());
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

bool uses_shared_memory(void* function) {
  constexpr int static_shared_bytes_attribute = 1;
  int bytes = 0;
  cuda_call("cuFuncGetAttribute", &bytes, static_shared_bytes_attribute, function);
  return bytes != 0;
}

std::unique_ptr<Module> load_on_gpu(const std::string& cubin) {
  return std::make_unique<GpuModule>(cubin);
}

}  // namespace convcheck
