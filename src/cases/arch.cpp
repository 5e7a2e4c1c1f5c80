#include "cases/arch.hpp"

#include <charconv>
#include <sstream>

#include "text/letters.hpp"

namespace convcheck {
namespace {

// A family is a major version, but for sm_101, which CUDA 13 renamed sm_110.
int family_of(int capability) { return capability == 101 ? capability : capability / 10; }

}  // namespace

std::optional<Arch> parse_arch(std::string_view name) {
  const std::string text = in_lower_case(name);
  if (!text.starts_with("sm_")) return std::nullopt;
  Arch arch;
  if (text.ends_with('a') || text.ends_with('f')) arch.suffix = text.back();
  std::from_chars(text.data() + 3, text.data() + text.size(), arch.capability);
  // Suffixes began with sm_90a, and families with sm_100f.
  const int least = arch.suffix == 'f' ? 100 : arch.suffix == 'a' ? 90 : 50;
  if (arch.capability < least || arch.capability > 999 || arch_name(arch) != text) {
    return std::nullopt;
  }
  return arch;
}

std::string arch_name(Arch arch) {
  std::string name = "sm_" + std::to_string(arch.capability);
  if (arch.suffix != 0) name += arch.suffix;
  return name;
}

bool runs_on(Arch arch, int capability) {
  if (arch.suffix == 'a') return capability == arch.capability;
  if (arch.suffix == 'f' && family_of(capability) != family_of(arch.capability)) return false;
  return capability >= arch.capability;
}

int parse_release(const std::string& version) {
  std::istringstream text(version);
  int major = 0;
  int minor = 0;
  char dot = 0;
  text >> major >> dot >> minor;
  const bool is_sound = text && dot == '.' && major > 0 && major < 100 && minor >= 0 && minor < 100;
  return is_sound ? 100 * major + minor : 0;
}

std::string release_name(int release) {
  return std::to_string(release / 100) + '.' + std::to_string(release % 100);
}

}  // namespace convcheck
