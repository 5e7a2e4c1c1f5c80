#include "cpu/module.hpp"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstring>
#include <limits>
#include <thread>
#include <vector>

#include "build/compile.hpp"
#include "cpu/memory.hpp"
#include "support/library.hpp"

namespace convcheck {
namespace {

constexpr u32 sweep_shares = 256;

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
      : library_(path), cores_(static_cast<u32>(sweep_threads)) {
    std::fesetenv(FE_DFL_ENV);  // Loading code built with -ffast-math may switch flushing on.
  }

  double launch(const Work& work) override {
    const auto start = std::chrono::steady_clock::now();
    // The same shares under any --jobs, so that a subject with state meets the same inputs in turn.
    const u32 shares = work.is_sweep ? sweep_shares : 1;
    std::fill(work.out.begin(), work.out.end(), 0);
    // In the middle of a spare region, so that a write far past the guards harms nothing else.
    std::vector<Page> spare(3);
    Launch arguments{work.in.data(), work.out.data(), spare[1].words, work.count, poison};
    arguments.task = work.task;
    arguments.arrays = work.arrays;
    const auto entry = library_[Symbol<void(Launch, u32 share, u32 shares)>{work.entry.c_str()}];
    std::atomic<u32> next_share = 0;
    const auto run_shares = [&] {
      for (u32 share = next_share++; share < shares; share = next_share++) {
        entry(arguments, share, shares);
        if (has_default_fp_state()) continue;
        changed_fp_state_ = true;
        std::fesetenv(FE_DFL_ENV);
      }
    };
    {
      std::vector<std::jthread> others;
      while (others.size() + 1 < std::min(shares, cores_)) others.emplace_back(run_shares);
      run_shares();
    }
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  std::unique_ptr<DeviceBuffer> allocate(size_t bytes) override { return allocate_on_cpu(bytes); }
  size_t free_bytes() const override { return free_cpu_bytes(); }
  bool changed_fp_state() const override { return changed_fp_state_; }

  // Arrays stay in a core's caches. Nothing here depends on the number of cores, because a fault
  // may depend on an element's place in its array.
  DeviceTraits traits() const override {
    return {.sweep_array_bytes = 1 << 22,
            .sweep_array_blocks = 1 << 16,
            .counted_spans = 1 << 11,
            .most_counted_work = 1 << 27,
            .long_array_elements = 1 << 22};
  }

  std::vector<bool> differing_periods(const DeviceBuffer& buffer, size_t offset, size_t period,
                                      size_t size) override {
    const auto* first = buffer.address<std::byte>(offset);
    std::vector<bool> differs(size / period);
    for (size_t at = 1; at < differs.size(); ++at)
      differs[at] = std::memcmp(first, first + at * period, period) != 0;
    return differs;
  }

 private:
  struct alignas(64) Page {
    u32 words[1024];
  };

  Library library_;
  u32 cores_;
  std::atomic<bool> changed_fp_state_ = false;
};

}  // namespace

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
