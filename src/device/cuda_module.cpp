#include "device/cuda_module.hpp"

#include <algorithm>
#include <array>

#include "build/cache.hpp"
#include "build/compile.hpp"
#include "device/cuda_driver.hpp"
#include "device/memory.hpp"

namespace convcheck {
namespace {

constexpr unsigned block_threads = 256;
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
  explicit GpuModule(const std::string& cubin) {
    cuda_call("cuModuleLoadData", &module_, cubin.data());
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
  size_t free_bytes() const override { return free_gpu_bytes(); }

 private:
  const Library& driver_ = cuda_driver();
  void* module_ = nullptr;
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
  const std::string key = gpu.driver + '\n' + gpu.architecture + '\n' + ptx;
  if (auto cached = cache_lookup(key)) return *cached;
  std::string cubin = link_ptx(ptx);
  cache_store(key, cubin);
  return cubin;
}

std::unique_ptr<Module> load_on_gpu(const std::string& cubin) {
  return std::make_unique<GpuModule>(cubin);
}

}  // namespace convcheck
