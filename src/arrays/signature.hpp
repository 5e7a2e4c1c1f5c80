// The kernels in compiled code, and their parameters.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct Parameter {
  enum class Type { unknown, integer, real };

  int bytes = 0;
  Type type = Type::unknown;
};

// As far as PTX tells. A cubin does not.
inline bool is_pointer(const Parameter& parameter) {
  return parameter.type == Parameter::Type::integer && parameter.bytes == 8;
}

using Signatures = std::map<std::string, std::vector<Parameter>>;  // By symbol.

Signatures ptx_signatures(std::string_view ptx);

// A cubin has sizes, and no types. Throws BuildError if it is not one.
Signatures cubin_signatures(std::string_view cubin);

// The functions stay, since the kernel may call them.
std::string without_other_kernels(std::string_view ptx, const std::string& entry);

}  // namespace convcheck
