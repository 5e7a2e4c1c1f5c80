#include "cuda/module.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "cuda/cubin.hpp"
#include "cuda/jit.hpp"
#include "cuda/memory.hpp"

namespace convcheck {
namespace {

constexpr unsigned block_threads = harness_block_threads;
constexpr unsigned most_threads_outside_a_sweep = 1 << 16;

// GPU memory that only grows, so that most launches allocate nothing.
class GpuBuffer {
 public:
  u32* with_room_for(size_t words) {
    if (words > capacity_) {
      if (address_ != nullptr) cuda_call(cu::mem_free, address_);
      address_ = nullptr;
      capacity_ = 0;
      const size_t wanted = std::max<size_t>(words, 1 << 21);
      cuda_call(cu::mem_alloc, &address_, wanted * sizeof(u32));
      capacity_ = wanted;
    }
    return static_cast<u32*>(address_);
  }

 private:
  cu::Address address_ = nullptr;
  size_t capacity_ = 0;
};

// What all of a process's modules share.
struct GpuWorkspace {
  GpuWorkspace() {
    cuda_call(cu::event_create, &start, 0U);
    cuda_call(cu::event_create, &end, 0U);
  }
  GpuBuffer in;
  GpuBuffer out;
  GpuBuffer room;
  cu::Event* start = nullptr;
  cu::Event* end = nullptr;
};

class GpuKernel : public Kernel {
 public:
  GpuKernel(const KernelCode& code, const DeviceEntry& gpu)
      : cubin_(code.is_ptx ? compile_in_driver(code.bytes, gpu) : code.bytes, code.file, gpu),
        function_(cubin_.function(code.entry)),
        uses_shared_memory_(code.shared_bytes != 0 || function_.has_static_shared_memory()) {
    function_.set_shared_bytes(code.shared_bytes);
  }

  void launch(std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
              std::span<void*> arguments) override {
    function_.start(grid, block, arguments.data());
    cuda_call(cu::ctx_synchronize);
  }

  bool uses_shared_memory() const override { return uses_shared_memory_; }

 private:
  LoadedCubin cubin_;
  GpuFunction function_;
  bool uses_shared_memory_;
};

class GpuModule : public Module {
 public:
  GpuModule(std::string cubin, DeviceEntry gpu) : cubin_(std::move(cubin)), gpu_(std::move(gpu)) {
    GpuModule::reset();
  }

  double launch(const Work& work) override {
    static GpuWorkspace space;
    const GpuFunction function = loaded_->function(work.entry);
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

    if (!work.in.empty()) cuda_call(cu::memcpy_h_to_d, in, work.in.data(), work.in.size_bytes());
    if (!work.out.empty()) cuda_call(cu::memset_d32, arguments.out, 0U, work.out.size());
    if (function.has_static_shared_memory()) poison_scratch_memory();
    cuda_call(cu::event_record, space.start, nullptr);
    function.start({blocks, 1, 1}, {block_threads, 1, 1}, &parameters);
    cuda_call(cu::event_record, space.end, nullptr);
    if (work.out.empty()) {
      cuda_call(cu::event_synchronize, space.end);
    } else {
      cuda_call(cu::memcpy_d_to_h, work.out.data(), arguments.out, work.out.size_bytes());
    }
    float milliseconds = 0;
    cuda_call(cu::event_elapsed_time, &milliseconds, space.start, space.end);
    return milliseconds / 1e3;
  }

  std::unique_ptr<DeviceBuffer> allocate(size_t bytes) override { return allocate_on_gpu(bytes); }
  std::unique_ptr<DeviceBuffer> allocate_fenced() override { return allocate_fenced_on_gpu(); }
  void wait() override { cuda_call(cu::ctx_synchronize); }

  void blame_machine_for(int driver_status) const override {
    check_machine(static_cast<cu::Status>(driver_status), "in Python's process");
  }

  std::unique_ptr<Kernel> load_kernel(const KernelCode& code) override {
    return std::make_unique<GpuKernel>(code, gpu_);
  }

  bool reset() override {
    loaded_ = std::make_unique<LoadedCubin>(cubin_, "the subject's module", gpu_);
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
            .counted_spans = 1 << 16,
            .most_counted_work = ~u64{0},
            .long_array_elements = 1 << 24,
            .interleaves_spans = true,
            .cuda_ordinal = gpu_ordinal(gpu_)};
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
    constexpr int blocks_for_a_multiprocessor = 4;
    const auto blocks = static_cast<unsigned>(
        blocks_for_a_multiprocessor * gpu_attribute(cu::DeviceAttribute::multiprocessor_count));
    const auto bytes = static_cast<unsigned>(
        gpu_attribute(cu::DeviceAttribute::max_shared_memory_per_block_optin));
    GpuFunction function = loaded_->function("convcheck_poison_shared_memory");
    function.set_shared_bytes(bytes);
    // One poison may be a right answer, so its complement comes next.
    shared_poison_ = ~shared_poison_;
    auto words = static_cast<unsigned>(bytes / sizeof(u32));
    std::array<void*, 2> parameters{&shared_poison_, &words};
    function.start({blocks, 1, 1}, {block_threads, 1, 1}, parameters.data());
  }

 private:
  std::string cubin_;
  DeviceEntry gpu_;
  std::unique_ptr<LoadedCubin> loaded_;
  u32 shared_poison_ = poison;
};

}  // namespace

std::unique_ptr<Module> load_on_gpu(std::string cubin, const DeviceEntry& gpu) {
  return std::make_unique<GpuModule>(std::move(cubin), gpu);
}

}  // namespace convcheck
