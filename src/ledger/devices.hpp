// Device ids. In a merged ledger, those of several runners take their names: "h100/cuda:0".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ledger/ledger.hpp"

namespace convcheck {

// The id that the device had on its own runner.
std::string_view local_id(std::string_view id);

std::optional<DeviceKind> kind_of_device(std::string_view id);

bool is_meant_for(const CaseEntry& entry, DeviceKind kind);

// The kind of device that the gate wants the case verified on.
DeviceKind deciding_kind(const CaseEntry& entry);

// The device must be one of the ledger's.
size_t device_index(const Ledger& ledger, std::string_view id);
const DeviceEntry& device_of(const Ledger& ledger, const Row& row);

// A GPU's model or a CPU's architecture, since hosted runners change their CPU from job to job.
const std::string& hardware_of(const DeviceEntry& device);

// "cuda:0 (NVIDIA H100)"
std::string device_label(const DeviceEntry& device);

}  // namespace convcheck
