// The parts of a cvt form's name, and which combinations exist.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

struct PtxSyntax {
  bool pack = false;
  std::string rounding;  // "rn", "rzi", ...; empty for none.
  bool relu = false;
  bool ftz = false;
  bool sat = false;
  bool satfinite = false;
  std::vector<std::string> types;  // Destination, source, and "b32" for cvt.pack's `c`.
};

// Both throw InputError with the cause alone.
PtxSyntax split_ptx_form(std::string_view name);
std::vector<Arch> least_architectures(const PtxSyntax& form);

std::string ptx_form_name(const PtxSyntax& form);

}  // namespace convcheck
