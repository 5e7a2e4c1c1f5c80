#pragma once

#include <stdexcept>

namespace convcheck {

enum class ExitCode { ok = 0, failed = 1, bad_input = 2, not_verified = 3 };

// Bad usage or input. `main` prints the message as it stands, and exits with 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace convcheck
