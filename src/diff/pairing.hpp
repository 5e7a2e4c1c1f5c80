#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

struct DevicePair {
  const DeviceEntry* old_device;  // Either may be null.
  const DeviceEntry* new_device;
  std::string name;
};

// Every device of both ledgers, once. Equal models pair first, whatever their index; then any that
// are left of one kind, so that two different GPUs can be compared.
std::vector<DevicePair> pair_devices(const Ledger& old_ledger, const Ledger& new_ledger);

}  // namespace convcheck
