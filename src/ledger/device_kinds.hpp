// The kinds of device, and what case files and ledgers need to know of each. All that takes a
// compiler or a driver lies behind device/backend.hpp.
#pragma once

#include "ledger/vocabulary.hpp"

namespace convcheck {

// The gate wants a case verified on the last of the kinds that it is meant for.
enum class DeviceKind { cpu, cuda };

template <>
inline constexpr auto words<DeviceKind> = std::to_array<std::string_view>({"cpu", "cuda"});

struct DeviceKindTraits {
  std::string_view noun;
  std::string_view unverified_cases;  // How the gate heads its list of them.
  bool runs_ptx = false;              // Otherwise it runs host code.
  bool is_numbered = false;           // A machine may have several: "cuda:0", "cuda:1".
  bool is_known_by_model = false;     // Otherwise by its architecture.
  bool sweeps_every_case = false;     // Under `--inputs auto`.
};

constexpr DeviceKindTraits traits_of(DeviceKind kind) {
  switch (kind) {
    // Hosted runners change their CPU's model from job to job. A CPU takes seconds for a sweep that
    // a GPU does in milliseconds, which is too long for the catalogue and for Python.
    case DeviceKind::cpu:
      return {.noun = "CPU", .unverified_cases = "cases meant for the CPU that no runner verified"};
    case DeviceKind::cuda:
      return {.noun = "GPU",
              .unverified_cases = "cases meant for a GPU that no GPU verified",
              .runs_ptx = true,
              .is_numbered = true,
              .is_known_by_model = true,
              .sweeps_every_case = true};
  }
  return {};
}

inline constexpr auto device_kinds = [] {
  std::array<DeviceKind, words<DeviceKind>.size()> kinds{};
  for (size_t i = 0; i < kinds.size(); ++i) kinds.at(i) = static_cast<DeviceKind>(i);
  return kinds;
}();

}  // namespace convcheck
