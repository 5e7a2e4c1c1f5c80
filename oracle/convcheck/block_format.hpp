// Block-scaled formats, and the choices that a conversion to or from one makes.
#pragma once

#include "convcheck/encode.hpp"
#include "convcheck/formats.hpp"

namespace convcheck {

inline constexpr int max_block_size = 32;

struct BlockFormat {
  Format element;
  Format scale;
  int size = max_block_size;
  int element_exponent = 0;  // An element stands for its value times 2^this.
};

// A scale that is not a power of two has a narrow range, which an f32 tensor scale shifts.
CONVCHECK_INLINE constexpr bool has_tensor_scale(const BlockFormat& format) {
  return format.scale.fraction_bits != 0;
}

// Codes from 0 up to this are the scales that are not negative. The last is NaN.
CONVCHECK_INLINE constexpr u32 scale_count(const BlockFormat& format) {
  return static_cast<u32>(magnitude_mask(format.scale)) + 1;
}

namespace formats {

inline constexpr BlockFormat mxfp8_e4m3{.element = e4m3, .scale = e8m0};
inline constexpr BlockFormat mxfp8_e5m2{.element = e5m2, .scale = e8m0};
inline constexpr BlockFormat mxfp6_e2m3{.element = e2m3, .scale = e8m0};
inline constexpr BlockFormat mxfp6_e3m2{.element = e3m2, .scale = e8m0};
inline constexpr BlockFormat mxfp4{.element = e2m1, .scale = e8m0};
inline constexpr BlockFormat mxint8{.element = i8, .scale = e8m0, .element_exponent = -6};
inline constexpr BlockFormat nvfp4{.element = e2m1, .scale = e4m3, .size = 16};

}  // namespace formats

// `max` is the largest element, s the block's scale, t the tensor scale, and g a tensor scale that
// is given as its reciprocal. Each bracketed operation rounds to f32.
enum class ScaleRule {
  // To MX. Elements are x / s, exactly.
  floor,            // s = 2^(floor(log2 amax) - floor(log2 max))
  ceil,             // s = amax / max, exactly, rounded up
  ceil_divide,      // s = (amax / max), rounded up
  ceil_reciprocal,  // s = (amax * (1 / max)), rounded up
  // To NVFP4.
  divide,      // s = ((amax / max) / t)        elements (x / (s * t))
  reciprocal,  // s = ((amax / max) / t)        elements (x * ((1 / t) / s))
  multiply,    // s = (g * (amax * (1 / max)))  elements (x * (1 / (s * (1 / g))))
  folded,      // s = (amax * (g * (1 / max)))  elements as under `multiply`
  // From a block. With no tensor scale, the product is exact.
  element_first,  // ((element * s) * t)
  scales_first,   // (element * (s * t))
};

// What a NaN in a block must give.
enum class BlockNan {
  any,      // A NaN scale; or, from a block, a NaN value.
  element,  // A NaN element, under the scale of the block's numbers.
  ignore,
};

enum class ScaleLayout { row_major, tiled };

struct BlockRule {
  BlockFormat format;
  Format plain;  // The other side: f32, f16 or bf16.
  bool quantises = true;
  ScaleRule scale_rule = ScaleRule::floor;
  Rounding rounding = Rounding::nearest_even;  // Of elements, or of the values made from them.
  Saturation saturation = Saturation::finite;
  bool flush = false;        // Inputs that are subnormal in f32 count as zeros.
  int approximate_ulps = 0;  // How far an f32 quotient may be off before its last rounding.
  u32 min_scale = 0;
  u32 zero_scale = 0;  // Of a block of zeros.
  bool any_zero_scale = false;
  BlockNan nan = BlockNan::any;
  bool free_zero_sign = false;
  bool finite_only = false;
  int element_bits = 8;  // From one stored element to the next.
  ScaleLayout layout = ScaleLayout::row_major;
  bool free_padding = false;
};

CONVCHECK_INLINE constexpr bool takes_reciprocal_tensor_scale(ScaleRule rule) {
  return rule == ScaleRule::multiply || rule == ScaleRule::folded;
}

CONVCHECK_INLINE constexpr bool takes_ulps(ScaleRule rule) {
  return rule >= ScaleRule::ceil_divide && rule <= ScaleRule::folded;
}

}  // namespace convcheck
