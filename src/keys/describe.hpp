#pragma once

#include "cases/case.hpp"
#include "ledger/ledger.hpp"

namespace convcheck {

// The case as a ledger records it, less its strictness and sources. Its digests do not depend on
// where the checkout lies.
CaseEntry describe(const Case& subject_case);

// Empty only for a step that does not saturate, where that is the default too.
std::string_view saturation_remark(const Format& from, const Step& step);

// For readers: "rn finite relu x2".
std::string modes_text(const Contract& contract);

struct ConversionNames {
  std::string from;
  std::string to;
  std::string modes;
};

ConversionNames conversion_names(const Case& subject_case);

}  // namespace convcheck
