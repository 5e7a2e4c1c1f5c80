// What a `cvt` or `cvt.pack` form means, derived from its name.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"
#include "cvt/syntax.hpp"

namespace convcheck {

struct PtxOperand {
  enum class Role {
    value,  // Of the source format; a packed register holds two.
    rbits,  // The random word of cvt.rs.
    carry,  // cvt.pack's `c`, which fills the result above the lanes.
    scale,  // One ue8m0 for all lanes, or one for each.
  };
  Role role = Role::value;
  int bits = 32;  // Of its register.
  int lanes = 1;
};

struct PtxForm {
  std::string name;   // With its modifiers in the manual's order.
  Contract contract;  // Lane 0 is the last value operand.
  PtxNeeds needs;
  std::vector<PtxOperand> operands;  // The sources, in PTX order.
  int result_bits = 32;
  // Says what no source settles, if anything. Then `contract` serves only to build the form.
  std::string unknown_meaning;
};

// Takes any letter case and modifier order. Throws InputError, with the cause alone, for a form
// that ptxas refuses.
PtxForm parse_ptx_form(std::string_view name);

// What `contract` takes at run time for one lane, given the bits of each of `form.operands`.
Operands ptx_lane_operands(const PtxForm& form, std::span<const u64> registers, int lane);

// The destination register, given the bits of each of `form.operands`.
u64 ptx_result(const PtxForm& form, std::span<const u64> registers);

// The form as inline PTX between `src` and `dst`.
Code ptx_code(const PtxForm& form);

}  // namespace convcheck
