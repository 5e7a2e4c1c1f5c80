// Calls that put known values in company that the directed calls lack.
#pragma once

#include <span>

#include "inputs/calls.hpp"

namespace convcheck {

// All have equal run-time operands.
struct SurroundingCalls {
  explicit SurroundingCalls(const Contract& contract)
      : classes(contract), specials(contract), patterns(contract) {}

  Calls classes;   // One for each class of boundary, with all lanes equal.
  Calls specials;  // Likewise for each special value.
  Calls patterns;  // Lanes, words and halves of one special value beside other values.

  // Each new call is `base` with other inputs. `values` must not be empty.
  void add(const u32* base, std::span<const u64> values, std::span<const u64> special_values);
};

}  // namespace convcheck
