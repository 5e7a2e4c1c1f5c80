// A case written out again in one spelling, for `list --json` and for digests.
// Optional keys appear only where they are used, so a new key changes no old digest.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "cases/case.hpp"

namespace convcheck {

// Bit 0 of the index stands for inputs, and bit 1 for results.
inline constexpr auto flush_words =
    std::to_array<std::string_view>({"none", "inputs", "results", "both"});
inline constexpr auto operand_letters = std::to_array<std::string_view>({"a", "b", "e", "f"});
inline constexpr auto scaling_words =  // Scaling::none has no word.
    std::to_array<std::string_view>({"multiply", "divide", "reciprocal"});
inline constexpr auto compiler_words = std::to_array<std::string_view>({"auto", "nvcc", "nvrtc"});

// Each gives one JSON value on one line.
std::string demands_json(const Case& subject_case);  // Formats, modes, layout and patterns.
std::string means_json(const Case& subject_case);    // The subject, its targets and constants.
std::string witness_json(const Contract& contract, const Witness& witness);
std::string known_failures_json(const Case& subject_case);
std::string case_json(const Case& subject_case);

}  // namespace convcheck
