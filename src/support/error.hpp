#pragma once

#include <stdexcept>
#include <string>

namespace convcheck {

enum class ExitCode { ok = 0, failed = 1, bad_input = 2, not_verified = 3 };

// Bad usage or input. `main` prints the message as it stands, and exits with 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& what_is_wrong, const std::string& what_to_do = "")
      : std::runtime_error(what_is_wrong + (what_to_do.empty() ? "" : "\n  help: " + what_to_do)),
        cause(what_is_wrong),
        help(what_to_do) {}

  std::string cause;
  std::string help;
};

}  // namespace convcheck
