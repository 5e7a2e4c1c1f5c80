// Scaled and fixed-point cvt forms, as a contract's adjustments. An s2f6 is an i8 that counts
// 64ths, and a ue8m0 operand is the run-time f32 `scale`.
#pragma once

#include "cvt/syntax.hpp"

namespace convcheck {

inline constexpr std::string_view fixed_point_type = "s2f6x2";

// The 64ths of a scaled form are part of its f32 scale, so that no product overflows before the
// result does. That scale is the operand divided by 2 to this power.
int scale_shift(const Conversion& conversion);

// The f32 code that stands for a ue8m0 operand.
u32 f32_scale(const Conversion& conversion, u64 code);

// Whether an f32 code stands for any operand.
bool is_ptx_scale(const Conversion& conversion, u32 scale);

void set_ptx_scales(const PtxSyntax& syntax, Contract& contract);

}  // namespace convcheck
