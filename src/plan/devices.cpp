#include "plan/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "cpu/backend.hpp"
#include "cuda/backend.hpp"
#include "ledger/devices.hpp"
#include "support/error.hpp"
#include "text/letters.hpp"

namespace convcheck {

const Backend& backend_for(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::cpu: return cpu_backend();
    case DeviceKind::cuda: return cuda_backend();
  }
  std::abort();
}

Discovery discover(DeviceKind kind, const Toolchain& toolchain) try {
  return {backend_for(kind).discover(toolchain)};
} catch (const std::runtime_error& error) {
  return {.trouble = error.what()};
}

std::string device_id(const std::string& name) {
  std::string id = in_lower_case(name);
  std::vector<std::string> forms;
  for (const DeviceKind kind : device_kinds) {
    if (id == forms.emplace_back(word(kind))) return id;
    if (!traits_of(kind).is_numbered) continue;
    const std::string prefix = forms.back() + ':';
    forms.push_back(prefix + 'N');
    if (!id.starts_with(prefix)) continue;
    unsigned number = 0;
    const char* end = id.data() + id.size();
    const auto parsed = std::from_chars(id.data() + prefix.size(), end, number);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return prefix + std::to_string(number);
  }
  throw InputError(fmt::format(
      "error: unknown device \"{}\"\n  help: use {} or {}; `convcheck devices` lists them", id,
      fmt::join(forms.begin(), forms.end() - 1, ", "), forms.back()));
}

bool is_wanted(DeviceKind kind, const std::vector<std::string>& ids) {
  return ids.empty() || std::ranges::count(ids, std::optional(kind), kind_of_device) != 0;
}

std::vector<DeviceEntry> choose_devices(std::vector<std::string> ids, const Discoveries& found,
                                        const Toolchain& toolchain) {
  if (ids.empty()) ids.assign(words<DeviceKind>.begin(), words<DeviceKind>.end());
  std::vector<DeviceEntry> chosen;
  const auto choose = [&](DeviceEntry device) {
    device.toolkit = toolchain.toolkit_version;
    if (std::ranges::count(chosen, device.id, &DeviceEntry::id) == 0)
      chosen.push_back(std::move(device));
  };
  for (const std::string& id : ids) {
    const DeviceKind kind = kind_of_device(id).value();
    const auto& [devices, trouble] = found.at(kind);
    if (devices.empty()) {
      choose({.id = id, .kind = kind, .unusable = trouble});
    } else if (id == word(kind)) {
      std::ranges::for_each(devices, choose);
    } else if (const auto one = std::ranges::find(devices, id, &DeviceEntry::id);
               one != devices.end()) {
      choose(*one);
    } else {
      choose(
          {.id = id,
           .kind = kind,
           .unusable = fmt::format("the last {} is {}", traits_of(kind).noun, devices.back().id)});
    }
  }
  return chosen;
}

}  // namespace convcheck
