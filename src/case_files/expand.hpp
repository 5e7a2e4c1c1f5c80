// From a file's entries to plain cases: `defaults`, then `matrix`.
#pragma once

#include <functional>

#include "support/json_document.hpp"

namespace convcheck {

inline constexpr std::size_t max_cases = 200'000;
inline constexpr std::size_t max_expanded_bytes = std::size_t{2} << 30;

// One expander serves all the files of a command, so that the limits are on their sum.
class Expander {
 public:
  // Visits each case that `entry` stands for. The last name of a matrix varies fastest.
  void expand(const JsonValue& entry, const JsonValue* defaults,
              const std::function<void(const JsonValue&)>& visit);

 private:
  std::size_t cases_left_ = max_cases;
  std::size_t bytes_left_ = max_expanded_bytes;
};

}  // namespace convcheck
