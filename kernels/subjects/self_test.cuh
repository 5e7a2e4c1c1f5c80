// Simple conversions with planted faults, for the cases of kernels/self_test.json. Each fault is at
// one input in mid-span. self_test.py has the same for NumPy.
#pragma once

namespace self_test {

struct Faults {
  bool value = false;
  bool clobber = false;
  bool overrun = false;
};

// Each has the types of its arrays, the items of each that one call takes, and a `convert` that
// says which faults the call is to have.

// Keeps the bits from `Shift` up.
template <class Source, class Result, int Shift, unsigned Step>
struct Truncation {
  using Src = Source;
  using Dst = Result;
  static constexpr int src_items = 1;
  static constexpr int dst_items = 1;

  __host__ __device__ static Faults convert(const Src* src, Dst* dst, unsigned char* /*scale*/) {
    dst[0] = static_cast<Dst>(src[0] >> Shift);
    return {src[0] == 3 * Step + 0x1d7, src[0] == 7 * Step + 0x2e5, src[0] == 12 * Step + 0x231};
  }
};

using each_lane = Truncation<unsigned, unsigned short, 16, 0x10000>;
using whole_register = Truncation<unsigned, unsigned, 0, 0x110000>;
using directed = Truncation<unsigned long long, unsigned, 0, 0x10000>;

// From finite f32 to mxint8.
struct blocks {
  using Src = unsigned;
  using Dst = signed char;
  static constexpr int src_items = 32;
  static constexpr int dst_items = 32;

  __host__ __device__ static Faults convert(const Src* src, Dst* dst, unsigned char* scale) {
    unsigned field = 0;
    for (int i = 0; i < src_items; ++i)
      field = (src[i] >> 23 & 255) > field ? src[i] >> 23 & 255 : field;
    *scale = static_cast<unsigned char>(field);
    for (int i = 0; i < src_items; ++i) {
      const unsigned own = src[i] >> 23 & 255;
      const unsigned significand = (src[i] & 0x7fffff) | (own != 0 ? 0x800000 : 0);
      const unsigned dropped = 17 + field - (own != 0 ? own : 1);
      const unsigned rounded =
          dropped > 25
              ? 0
              : (significand + (1U << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
      const int magnitude = rounded < 127 ? static_cast<int>(rounded) : 127;
      dst[i] = static_cast<Dst>(src[i] >> 31 != 0 ? -magnitude : magnitude);
    }
    const bool is_chosen = src[6] == 155U << 16;
    return {is_chosen && field == 130, is_chosen && field == 131, is_chosen && field == 132};
  }
};

// One call. `guard` lies outside the arrays, or is null.
template <class Kind>
__host__ __device__ void call(void* source, void* result, unsigned char* scale, unsigned* guard) {
  auto* src = static_cast<typename Kind::Src*>(source);
  auto* dst = static_cast<typename Kind::Dst*>(result);
  const Faults faults = Kind::convert(src, dst, scale);
  dst[0] ^= faults.value ? 1 : 0;
  src[0] ^= faults.clobber ? 1 : 0;
  if (guard != nullptr) *guard ^= faults.overrun ? 1 : 0;
}

}  // namespace self_test
