#include "run/devices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "device/cpu.hpp"
#include "device/cuda_driver.hpp"
#include "support/error.hpp"

namespace convcheck {
namespace {

constexpr std::string_view gpu_prefix = "cuda:";

std::optional<unsigned> ordinal_in(std::string_view id) {
  if (!id.starts_with(gpu_prefix)) return std::nullopt;
  unsigned ordinal = 0;
  const char* end = id.data() + id.size();
  const auto parsed = std::from_chars(id.data() + gpu_prefix.size(), end, ordinal);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(ordinal) : std::nullopt;
}

}  // namespace

GpuSurvey survey_gpus() try { return {find_gpus(), ""}; } catch (const std::runtime_error& error) {
  return {{}, error.what()};
}

std::string device_id(std::string name) {
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  if (name == "cpu" || name == "cuda") return name;
  if (const auto ordinal = ordinal_in(name)) return fmt::format("{}{}", gpu_prefix, *ordinal);
  throw InputError(
      fmt::format("error: unknown device \"{}\"\n  help: use cpu, cuda or cuda:N; `convcheck "
                  "devices` lists them",
                  name));
}

bool wants_gpus(const std::vector<std::string>& named) {
  return named.empty() ||
         std::any_of(named.begin(), named.end(), [](const std::string& id) { return id != "cpu"; });
}

std::vector<DeviceEntry> choose_devices(const std::vector<std::string>& named,
                                        const GpuSurvey& survey, const Toolchain& toolchain) {
  std::vector<DeviceEntry> chosen;
  const auto choose = [&](DeviceEntry device) {
    const auto same = [&](const DeviceEntry& other) { return other.id == device.id; };
    if (std::any_of(chosen.begin(), chosen.end(), same)) return;
    device.toolkit = toolchain.toolkit_version;
    if (device.kind == DeviceKind::cpu) device.compiler = toolchain.host_version;
    chosen.push_back(std::move(device));
  };
  for (const std::string& id : named.empty() ? std::vector<std::string>{"cpu", "cuda"} : named) {
    const unsigned ordinal = ordinal_in(id).value_or(0);
    if (id == "cpu") {
      choose(describe_cpu());
    } else if (ordinal >= survey.gpus.size()) {
      choose({.id = id,
              .kind = DeviceKind::cuda,
              .unusable = survey.gpus.empty()
                              ? survey.trouble
                              : fmt::format("the last GPU is {}", survey.gpus.back().id)});
    } else if (id == "cuda") {
      std::for_each(survey.gpus.begin(), survey.gpus.end(), choose);
    } else {
      choose(survey.gpus[ordinal]);
    }
  }
  return chosen;
}

int gpu_ordinal(const DeviceEntry& gpu) { return static_cast<int>(ordinal_in(gpu.id).value()); }

}  // namespace convcheck
