#include "cvt/scales.hpp"

#include <array>

namespace convcheck {
namespace {

constexpr int fixed_point_bits = 6;

// Those near 1; those at each end, where results are subnormal or overflow; some between; and NaN.
constexpr std::array<u64, max_operand_values> tried_scales{
    127, 126, 128, 125, 129, 120, 133, 112, 143, 0,   1,  2,  3,  4,   6,   9,
    13,  17,  254, 253, 252, 250, 247, 246, 240, 239, 42, 64, 85, 170, 201, 255};

}  // namespace

int scale_shift(const Conversion& conversion) {
  return is_integer(conversion.from) || is_integer(target(conversion)) ? fixed_point_bits : 0;
}

u32 f32_scale(const Conversion& conversion, u64 code) {
  Format shifted = formats::e8m0;
  shifted.bias += scale_shift(conversion);
  return static_cast<u32>(convert(shifted, {.to = formats::f32}, code));
}

bool is_ptx_scale(const Conversion& conversion, u32 scale) {
  for (u64 code = 0; code <= code_mask(formats::e8m0); ++code) {
    if (f32_scale(conversion, code) == scale) return true;
  }
  return false;
}

void set_ptx_scales(const PtxSyntax& syntax, Contract& contract) {
  Adjustment& adjustment = contract.adjustment;
  if (!syntax.one_scale && !syntax.two_scales) {
    if (syntax.types[0] == fixed_point_type) adjustment.result_exponent = fixed_point_bits;
    if (syntax.types[1] == fixed_point_type) adjustment.result_exponent = -fixed_point_bits;
    return;
  }
  // The result in f32 is exact unless it overflows, or is so small that the form gives zero.
  const Format& to = target(contract.conversion);
  adjustment.scaling = to == formats::bf16 ? Scaling::multiply : Scaling::divide;
  adjustment.flushes_source = syntax.one_scale;
  for (const u64 code : tried_scales) {
    // A contract cannot say what a NaN scale gives in a format with no NaN.
    if (is_nan(formats::e8m0, code) && !has_nan(to)) continue;
    contract.scales.words[contract.scales.count++] = f32_scale(contract.conversion, code);
  }
}

}  // namespace convcheck
