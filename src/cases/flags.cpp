#include "cases/flags.hpp"

#include <algorithm>

namespace convcheck {

std::vector<std::string> option_values(const std::vector<std::string>& flags,
                                       std::initializer_list<std::string_view> spellings) {
  std::vector<std::string> values;
  for (size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const auto option =
        std::ranges::find_if(spellings, [&](auto s) { return flag.starts_with(s); });
    if (option == spellings.end()) continue;
    std::string value = flag.substr(option->size());
    if (value.empty() && i + 1 < flags.size()) value = flags[++i];
    value.erase(0, value.find_first_not_of("= "));
    values.push_back(value);
    // nvcc splits at commas, and the host compiler does not.
    for (size_t comma = 0; (comma = value.rfind(',')) != std::string::npos; value.resize(comma)) {
      values.push_back(value.substr(comma + 1));
      if (value.find(',') == comma) values.push_back(value.substr(0, comma));
    }
  }
  return values;
}

}  // namespace convcheck
