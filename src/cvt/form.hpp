// What a `cvt` or `cvt.pack` form means, derived from its name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

struct PtxOperand {
  enum class Role {
    value,  // Of the source format; a packed register holds two.
    rbits,  // The random word of cvt.rs.
    carry,  // cvt.pack's `c`, which fills the result above the lanes.
  };
  Role role = Role::value;
  int bits = 32;  // Of its register.
  int lanes = 1;
};

struct PtxForm {
  std::string name;                  // With its modifiers in the manual's order.
  Contract contract;                 // Lane 0 is the last value operand.
  std::vector<Arch> arch;            // The least that have it, as alternatives; none for every GPU.
  std::vector<PtxOperand> operands;  // The sources, in PTX order.
  int result_bits = 32;
};

// Takes any letter case and modifier order. Throws InputError, with the cause alone, for a form
// that ptxas refuses.
PtxForm parse_ptx_form(std::string_view name);

// The destination register, given the bits of each of `form.operands`.
u64 ptx_result(const PtxForm& form, std::span<const u64> registers);

// The form as inline PTX between `src` and `dst`.
Code ptx_code(const PtxForm& form);

}  // namespace convcheck
