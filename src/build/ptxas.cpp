#include "build/ptxas.hpp"

#include "cases/arch.hpp"
#include "cases/flags.hpp"

namespace convcheck {

std::vector<std::string> ptxas_options(const std::vector<std::string>& flags) {
  std::vector<std::string> options = option_values(flags, {"-Xptxas", "--ptxas-options"});
  // A list comes both whole and in parts.
  std::erase_if(options,
                [](const std::string& option) { return option.find(',') != std::string::npos; });
  return options;
}

std::string for_ptxas_of(int release, std::string ptx) {
  // CUDA 12.0 has PTX 8.0, and 13.0 has 9.0. CUDA 12.6 brought no new version.
  const int newest = release - 400 - (release >= 1206 && release < 1300 ? 1 : 0);
  constexpr std::string_view directive = "\n.version ";
  const size_t at = ptx.find(directive);
  if (at == std::string::npos) return ptx;
  const size_t start = at + directive.size();
  const size_t size = ptx.find_first_not_of("0123456789.", start) - start;
  if (parse_release(ptx.substr(start, size)) > newest)
    ptx.replace(start, size, release_name(newest));
  return ptx;
}

}  // namespace convcheck
