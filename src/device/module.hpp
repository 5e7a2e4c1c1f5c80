// Compiled subjects, loaded on a device. Only worker processes hold one.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "device/buffer.hpp"
#include "harness/launch.hpp"
#include "ledger/vocabulary.hpp"

namespace convcheck {

// A process that may be ruined takes no more work.
enum class Aftermath { ruined, sound };

// The subject's fault.
class SubjectFault : public std::runtime_error {
 public:
  SubjectFault(FindingKind fault_kind, const std::string& message,
               Aftermath left = Aftermath::ruined)
      : std::runtime_error(message), kind(fault_kind), aftermath(left) {}
  FindingKind kind;
  Aftermath aftermath;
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

class Module {
 public:
  virtual ~Module() = default;

  // Runs to the end, fills `work.out`, and returns the seconds that the device spent.
  virtual double launch(const Work& work) = 0;

  // On the module's device, with any contents. It may outlive the module. Throws DeviceError.
  virtual std::unique_ptr<DeviceBuffer> allocate(size_t bytes) = 0;
  virtual size_t free_bytes() const = 0;

 protected:
  // No byte of it, or of its complement, is all zeros or all ones.
  static constexpr u32 poison = 0x5ac369a6;
};

}  // namespace convcheck
