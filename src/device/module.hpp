// Compiled subjects, loaded on a device. Only worker processes hold one.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "device/buffer.hpp"
#include "harness/launch.hpp"
#include "ledger/vocabulary.hpp"

namespace convcheck {

// What a fault did to the worker's process. One that may be damaged takes no more work.
enum class ProcessState { damaged, sound };

// The subject's fault.
class SubjectFault : public std::runtime_error {
 public:
  SubjectFault(FindingKind fault_kind, const std::string& message,
               ProcessState left = ProcessState::damaged)
      : std::runtime_error(message), kind(fault_kind), process(left) {}
  FindingKind kind;
  ProcessState process;
};

// The machine's fault, not the subject's: nothing was shown either way.
class DeviceError : public std::runtime_error {
 public:
  explicit DeviceError(const std::string& message, Reason lack = Reason::device_error)
      : std::runtime_error(message), reason(lack) {}
  Reason reason;
};

struct Work {
  std::string entry;
  u32 count = 0;
  std::span<const u32> in;
  std::span<u32> out;
  int room_words = 0;     // For each thread.
  bool is_sweep = false;  // Worth the whole device.
  SpanArrays arrays;      // Addresses in DeviceBuffers, passed on as they are.
  SweepTask task = SweepTask::check;
};

// How much of each kind of work suits a device at once.
struct DeviceTraits {
  u64 sweep_array_bytes = 0;       // In the largest array of one step of a sweep.
  u32 sweep_array_blocks = 0;      // The same for a block format, in blocks.
  u32 swept_blocks = 0;            // In a whole sweep of a block format, at the least.
  u32 counted_spans = 0;           // In one launch of the error counter.
  u64 most_counted_work = 0;       // For a diagnosis, in results that must be judged one by one.
  u64 long_array_elements = 0;     // In an array that is long enough for any path of its own.
  bool interleaves_spans = false;  // See call_place().
  int cuda_ordinal = -1;           // By which a framework finds the device; -1 for the host.
};

// A user's whole kernel, as a builder left it.
struct KernelCode {
  std::string file;  // As the case names it.
  std::string entry;
  bool is_ptx = false;  // Otherwise a cubin.
  std::string bytes;
  u32 shared_bytes = 0;  // Of dynamic shared memory.
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  // Runs to the end. `arguments` point to the bytes of each parameter.
  virtual void launch(std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
                      std::span<void*> arguments) = 0;
  virtual bool uses_shared_memory() const = 0;
};

class Module {
 public:
  virtual ~Module() = default;

  // Runs to the end, fills `work.out`, and returns the seconds that the device spent.
  virtual double launch(const Work& work) = 0;

  // On the module's device, with any contents. It may outlive the module. Throws DeviceError.
  virtual std::unique_ptr<DeviceBuffer> allocate(size_t bytes) = 0;
  // The least that the device can map, with nothing mapped on either side. Null if it cannot.
  virtual std::unique_ptr<DeviceBuffer> allocate_fenced() { return nullptr; }
  virtual size_t free_bytes() const = 0;
  // Until another process may read what was written to the device's buffers.
  virtual void wait() {}
  // Another process got this status from the device's driver. Throws DeviceError if that shows the
  // machine to be at fault.
  virtual void blame_machine_for(int /*driver_status*/) const {}
  // On the module's device. Throws BuildError and DeviceError.
  virtual std::unique_ptr<Kernel> load_kernel(const KernelCode& code) {
    throw DeviceError(code.file + " holds a kernel, and this device runs none");
  }
  virtual DeviceTraits traits() const = 0;
  // Cuts `size` bytes into periods, and says of each whole one whether it differs from the first.
  virtual std::vector<bool> differing_periods(const DeviceBuffer& buffer, size_t offset,
                                              size_t period, size_t size) = 0;
  // Fills memory that a kernel may wrongly take to be its own, such as a GPU's shared memory.
  virtual void poison_scratch_memory() {}
  // Puts its global variables back as they were loaded. False if only a new process can.
  virtual bool reset() { return false; }
  // Whether a launch has left the host's floating-point state changed. It is reset each time.
  virtual bool changed_fp_state() const { return false; }

 protected:
  // No byte of it, or of its complement, is all zeros or all ones.
  static constexpr u32 poison = 0x5ac369a6;
};

}  // namespace convcheck
