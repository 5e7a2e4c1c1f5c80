#pragma once

#include <string>
#include <vector>

#include "build/toolchain.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The GPUs that the driver sees, or why there is none.
struct GpuSurvey {
  std::vector<DeviceEntry> gpus;
  std::string trouble;
};

// Starts the driver in this process.
GpuSurvey survey_gpus();

// "cpu", "cuda" or "cuda:N", as ledgers spell it. Throws InputError for any other.
std::string device_id(std::string name);

bool wants_gpus(const std::vector<std::string>& named);

// The named devices, or all. One that is not there gets an entry that says why.
std::vector<DeviceEntry> choose_devices(const std::vector<std::string>& named,
                                        const GpuSurvey& survey, const Toolchain& toolchain);

int gpu_ordinal(const DeviceEntry& gpu);

}  // namespace convcheck
