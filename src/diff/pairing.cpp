#include "diff/pairing.hpp"

#include <algorithm>
#include <tuple>

#include "ledger/devices.hpp"

namespace convcheck {
namespace {

auto likeness(const DevicePair& pair) {
  const DeviceEntry& a = *pair.old_device;
  const DeviceEntry& b = *pair.new_device;
  return std::tuple(a.model == b.model, a.unusable.empty() == b.unusable.empty(),
                    a.runner == b.runner, a.load == b.load, a.architecture == b.architecture,
                    a.driver == b.driver, a.toolkit == b.toolkit, local_id(a.id) == local_id(b.id));
}

std::string pair_name(const DeviceEntry& old_device, const DeviceEntry& new_device) {
  if (old_device.model == new_device.model) return device_label(new_device);
  return device_label(old_device) + " -> " + device_label(new_device);
}

}  // namespace

std::vector<DevicePair> pair_devices(const Ledger& old_ledger, const Ledger& new_ledger) {
  std::vector<DevicePair> candidates;
  for (const DeviceEntry& a : old_ledger.devices) {
    for (const DeviceEntry& b : new_ledger.devices) {
      if (a.kind == b.kind) candidates.push_back({&a, &b});
    }
  }
  std::ranges::stable_sort(candidates, std::ranges::greater{}, likeness);

  std::vector<DevicePair> pairs;
  const auto is_free = [&](const DeviceEntry* device, const DeviceEntry* DevicePair::*side) {
    return std::ranges::find(pairs, device, side) == pairs.end();
  };
  for (const auto& [a, b, name] : candidates) {
    if (is_free(a, &DevicePair::old_device) && is_free(b, &DevicePair::new_device)) {
      pairs.push_back({a, b, pair_name(*a, *b)});
    }
  }
  for (const DeviceEntry& a : old_ledger.devices) {
    if (is_free(&a, &DevicePair::old_device)) pairs.push_back({&a, nullptr, device_label(a)});
  }
  for (const DeviceEntry& b : new_ledger.devices) {
    if (is_free(&b, &DevicePair::new_device)) pairs.push_back({nullptr, &b, device_label(b)});
  }
  std::ranges::stable_sort(pairs, {}, &DevicePair::name);
  return pairs;
}

}  // namespace convcheck
