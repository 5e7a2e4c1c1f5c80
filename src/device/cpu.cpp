#include "device/cpu.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <fstream>
#include <limits>
#include <thread>
#include <vector>

#include "build/compile.hpp"
#include "device/memory.hpp"
#include "support/library.hpp"

namespace convcheck {
namespace {

bool has_default_fp_state() {
  const volatile float least = std::numeric_limits<float>::denorm_min();
  const volatile float one = 1;
  const volatile float three_quarter_ulp = 0x1.8p-24F;
  // Tried, not asked: fegetround reads only one of x86's two control registers.
  const volatile float up = one + three_quarter_ulp;
  const volatile float down = -one - three_quarter_ulp;
  const volatile float subnormal = least + least;
  return std::fegetround() == FE_TONEAREST && up > 1 && down < -1 && subnormal != 0;
}

class CpuModule : public Module {
 public:
  CpuModule(const std::filesystem::path& path, int sweep_threads)
      : library_(path), sweep_threads_(static_cast<u32>(sweep_threads)) {
    std::fesetenv(FE_DFL_ENV);  // Loading code built with -ffast-math may switch flushing on.
  }

  double launch(const Work& work) override {
    const auto start = std::chrono::steady_clock::now();
    const u32 threads = work.is_sweep ? sweep_threads_ : 1;
    std::fill(work.out.begin(), work.out.end(), 0);
    // In the middle of a spare region, so that a write far past the guards harms nothing else.
    std::vector<Page> spare(3);
    Launch arguments{work.in.data(), work.out.data(), spare[1].words, work.count, poison};
    arguments.task = work.task;
    arguments.arrays = work.arrays;
    const auto run = [&](u32 thread) {
      library_.call<void>(work.entry.c_str(), arguments, thread, threads);
    };
    {
      std::vector<std::jthread> others;
      for (u32 thread = 1; thread < threads; ++thread) others.emplace_back(run, thread);
      run(0);
    }
    if (!has_default_fp_state()) {
      throw SubjectFault(
          FindingKind::fp_state,
          "the subject left the rounding mode or the flushing of subnormals changed");
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  std::unique_ptr<DeviceBuffer> allocate(size_t bytes) override { return allocate_on_cpu(bytes); }
  size_t free_bytes() const override { return free_cpu_bytes(); }

 private:
  struct alignas(64) Page {
    u32 words[1024];
  };

  Library library_;
  u32 sweep_threads_;
};

}  // namespace

DeviceEntry describe_cpu() {
  utsname system{};
  uname(&system);
  DeviceEntry cpu{.id = "cpu",
                  .kind = DeviceKind::cpu,
                  .model = system.machine,
                  .architecture = system.machine};
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) {
      cpu.model = line.substr(line.find(": ") + 2);
      break;
    }
  }
  return cpu;
}

std::unique_ptr<Module> load_on_cpu(const std::filesystem::path& shared_object,
                                    int sweep_threads) try {
  return std::make_unique<CpuModule>(shared_object, sweep_threads);
} catch (const LibraryError& error) {
  const std::string message = error.what();
  const size_t cause = message.find("undefined symbol");
  if (cause == std::string::npos) throw DeviceError(message);
  throw BuildError(message.substr(cause));
}

}  // namespace convcheck
