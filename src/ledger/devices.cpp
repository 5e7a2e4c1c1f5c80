#include "ledger/devices.hpp"

#include <algorithm>

namespace convcheck {

std::string_view local_id(std::string_view id) { return id.substr(id.rfind('/') + 1); }

std::optional<DeviceKind> kind_of_device(std::string_view id) {
  const std::string_view local = local_id(id);
  return find_word<DeviceKind>(local.substr(0, local.find(':')));
}

bool is_meant_for(const CaseEntry& entry, DeviceKind kind) {
  return std::ranges::find(entry.on, kind) != entry.on.end();
}

DeviceKind deciding_kind(const CaseEntry& entry) {
  return entry.on.empty() ? device_kinds.front() : std::ranges::max(entry.on);
}

size_t device_index(const Ledger& ledger, std::string_view id) {
  return std::ranges::find(ledger.devices, id, &DeviceEntry::id) - ledger.devices.begin();
}

const DeviceEntry& device_of(const Ledger& ledger, const Row& row) {
  return ledger.devices.at(device_index(ledger, row.device));
}

const std::string& hardware_of(const DeviceEntry& device) {
  return traits_of(device.kind).is_known_by_model ? device.model : device.architecture;
}

std::string device_label(const DeviceEntry& device) {
  return device.model.empty() ? device.id : device.id + " (" + device.model + ")";
}

}  // namespace convcheck
