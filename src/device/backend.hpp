// All that a run needs of a kind of device. Each kind has a folder of its own, such as src/cuda.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "build/compile.hpp"
#include "device/module.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// Why a row cannot run.
struct Obstacle {
  Reason reason = Reason::none;
  std::string message;
};

Obstacle missing_from_toolkit(std::string_view part, const Toolchain& toolchain);

struct TargetRequest {
  const Case& subject_case;
  const Code& code;
  const std::vector<Arch>& needs;  // Any one of these will do; none for every GPU.
  const DeviceEntry& device;
  const Toolchain& toolchain;
  Load load = Load::ptx;
  bool will_run = true;  // As far as is known yet.
};

// A subject that cannot run may still have a target, so that its build is checked.
struct TargetChoice {
  std::optional<Target> target;
  std::optional<Obstacle> obstacle;
  bool toolkit_is_too_old = false;  // For the target that it would have had.
  // Another for which the subject may compile to other code on this device. Both are checked.
  std::optional<Target> second_target;
};

// What waits for one device's workers.
struct Workload {
  size_t cores = 1;
  size_t devices = 1;  // Of this kind.
  size_t modules = 0;
  bool has_sweeps = false;
  bool is_interpreted = false;
};

struct BackendTraits {
  // Its work keeps a core of the host busy, which is then not free for a compiler.
  bool takes_a_core = false;
  // It has a driver that is slow to start and to end, may crash, and does not survive a fork. So a
  // worker discovers the devices, and workers start early and say when they are ready.
  bool has_driver = false;
  // A module cannot harm its worker's memory, so one worker may load many.
  bool isolates_modules = false;
  double sweep_limit_seconds = 0;  // For a row with a sweep, unless --timeout is given.
  // The last part of the ids in kernels/self_test.json that test its sweeps of arrays.
  std::string_view array_self_test;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual BackendTraits traits() const = 0;
  // At least one device, or it throws the reason.
  virtual std::vector<DeviceEntry> discover(const Toolchain& toolchain) const = 0;
  // The part of a subject's code that is built for this device.
  virtual Code code_for(Code code) const { return code; }
  virtual TargetChoice choose_target(const TargetRequest& request) const = 0;
  // For convcheck's own code, when it is loaded beside a subject that has this target.
  virtual Target tool_target(Target subjects, const Toolchain& toolchain) const = 0;
  virtual size_t worker_count(const Workload& workload) const = 0;

  // The rest is called in workers alone. `open` comes first, and throws if the device is unusable.
  virtual void open(const DeviceEntry& /*device*/) const {}
  // `code` is what the artifact was built from. Throws BuildError and DeviceError.
  virtual std::unique_ptr<Module> load(const DeviceEntry& device, const std::filesystem::path& file,
                                       Artifact artifact, const Code& code, int cores) const = 0;
};

}  // namespace convcheck
