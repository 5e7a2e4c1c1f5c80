// A kernel's arguments as the bytes that its parameters take. None of this needs a GPU.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "arrays/runner.hpp"
#include "kernel/signature.hpp"

namespace convcheck {

// Why the argument cannot be this parameter; empty if it can.
std::string argument_misfit(const Term& term, const Parameter& parameter, const ArrayRules& rules);

// The value of a count, or of a literal whole number.
u64 count_of(const Term& term, const Case& subject_case, const Shape& shape);

// Whether the kernel is told its length in 64 bits, and every count for this shape fits its type.
bool has_64_bit_length(const Case& subject_case, std::span<const Parameter> parameters,
                       const Shape& shape);

// Where things lie in device memory.
struct ArgumentPlaces {
  std::function<u32*(const PlacedArray&)> of_array;
  std::function<u32*(std::span<const std::byte>)> of_copy;
};

// The argument must fit the parameter.
std::vector<std::byte> argument_bytes(const Term& term, const Parameter& parameter,
                                      const Case& subject_case, const Arrays& arrays,
                                      const ArgumentPlaces& places);

}  // namespace convcheck
