// Gives a scaled cvt form its ue8m0 operand.
namespace ptx {

// The code of `scale` times 2^shift. `scale` is a power of two, or NaN.
CONVCHECK_TARGET b32 ue8m0(float scale, int shift) {
  b32 bits;
  memcpy(&bits, &scale, sizeof bits);
  const int field = static_cast<int>(bits >> 23);
  if (field == 0xff) return 0xff;
  return static_cast<b32>((field != 0 ? field : convcheck::highest_bit(bits) - 22) + shift);
}

// Both lanes' results under one scale. A form with a scale for each lane runs once for each, while
// the other lane has a different scale, so that taking the wrong one shows.
template <int Scales, int ResultBits, class Instruction>
CONVCHECK_TARGET b32 with_scales(Instruction instruction, b32 own, b32 noise) {
  if constexpr (Scales == 1) {
#ifdef __CUDA_ARCH__
    // Always zero, but ptxas crashes on a scale that it knows to be the same in every thread.
    own ^= threadIdx.z;
#endif
    return instruction(own);
  } else {
    const b32 other = own ^ (1 + (noise * 0x9e3779b1U >> 16) % 255);
    constexpr b32 low_lane = (1U << ResultBits / 2) - 1;
    return (instruction(other << 8 | own) & low_lane) | (instruction(own << 8 | other) & ~low_lane);
  }
}

}  // namespace ptx
