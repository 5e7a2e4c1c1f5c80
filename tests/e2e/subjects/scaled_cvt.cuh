// cvt.rn.scaled::n2::ue8m0.bf16x2.e5m2x2 on the host, called as the real instruction is.
#pragma once

#include <cmath>
#include <cstring>

#include "../../../kernels/templates/ptx_registers.cuh"

// After the registers, as in a module.
#include "../../../kernels/templates/cvt_scales.cuh"

inline unsigned scaled_lane(unsigned code, unsigned scale) {
  const int field = static_cast<int>(code >> 2 & 31);
  const int fraction = static_cast<int>(code & 3);
  if (scale == 0xff || (field == 31 && fraction != 0)) return 0x7fff;
  const int exponent = (field == 0 ? 1 : field) - 17 + static_cast<int>(scale) - 127;
  const float size =
      field == 31 ? INFINITY : std::ldexp(static_cast<float>(fraction + (field ? 4 : 0)), exponent);
  unsigned bits = 0;
  std::memcpy(&bits, &size, sizeof bits);
  return (code & 0x80) << 8 | (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// `rewire` changes the two scales on their way in, to plant a fault.
template <class Rewire>
unsigned scaled_pair(unsigned pair, float scale, Rewire rewire) {
  const auto instruction = [&](unsigned given) {
    const unsigned scales = rewire(given);
    return scaled_lane(pair >> 8 & 0xff, scales >> 8 & 0xff) << 16 |
           scaled_lane(pair & 0xff, scales & 0xff);
  };
  return ptx::with_scales<2, 32>(instruction, ptx::ue8m0(scale, 0), pair);
}
