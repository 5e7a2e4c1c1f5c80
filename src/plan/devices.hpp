// Which devices a run uses. This is the one place that knows every backend.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "device/backend.hpp"

namespace convcheck {

const Backend& backend_for(DeviceKind kind);

// The devices of one kind that this machine has, or why there is none.
struct Discovery {
  std::vector<DeviceEntry> devices;
  std::string trouble;
};
using Discoveries = std::map<DeviceKind, Discovery>;

// Starts any driver in this process.
Discovery discover(DeviceKind kind, const Toolchain& toolchain);

// A name as ledgers spell it: "cpu", "cuda" or "cuda:N". Throws InputError for any other.
std::string device_id(const std::string& name);

// With no id, every kind is wanted.
bool is_wanted(DeviceKind kind, const std::vector<std::string>& ids);

// The named devices, or all. One that is not there gets an entry that says why.
std::vector<DeviceEntry> choose_devices(std::vector<std::string> ids, const Discoveries& found,
                                        const Toolchain& toolchain);

}  // namespace convcheck
