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
  bool pzo = false;
  bool one_scale = false;          // .scaled::n1::ue8m0
  bool two_scales = false;         // .scaled::n2::ue8m0
  std::vector<std::string> types;  // Destination, source, and "b32" for cvt.pack's `c`.
};

// Where ptxas takes a form.
struct PtxNeeds {
  // The least targets, as alternatives; none for every GPU. A case's digest holds this list, so it
  // never changes, and other targets go in `further`.
  std::vector<Arch> arch;
  std::vector<Arch> further;
  int release = 0;  // The first toolkit; zero if CUDA 12.2 has the form.
};

std::vector<Arch> all_targets(const PtxNeeds& needs);

// Both throw InputError with the cause alone.
PtxSyntax split_ptx_form(std::string_view name);
const PtxNeeds& ptx_needs(const PtxSyntax& form);

std::string ptx_form_name(const PtxSyntax& form);

}  // namespace convcheck
