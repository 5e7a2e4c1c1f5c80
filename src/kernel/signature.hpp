// The kernels in compiled code, and their parameters.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct Parameter {
  // The last two are pointers that the kernel is seen to follow.
  enum class Type { unknown, integer, real, integer_address, real_address };

  int bytes = 0;
  Type type = Type::unknown;
};

inline bool is_followed(const Parameter& parameter) {
  return parameter.type >= Parameter::Type::integer_address;
}

// As far as PTX tells. A cubin does not.
inline bool may_be_pointer(const Parameter& parameter) {
  return is_followed(parameter) ||
         (parameter.type == Parameter::Type::integer && parameter.bytes == 8);
}

using Signatures = std::map<std::string, std::vector<Parameter>>;  // By symbol.

Signatures ptx_signatures(std::string_view text);

// A cubin has sizes, and no types. Throws BuildError if it is not one.
Signatures cubin_signatures(std::string_view cubin);

// The functions stay, since the kernel may call them.
std::string without_other_kernels(std::string_view text, const std::string& entry);

}  // namespace convcheck
