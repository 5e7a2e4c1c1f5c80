// The registers of a cvt form's operands, by their size in bits.
namespace ptx {

using b8 = convcheck::u32;  // Inline PTX has no 8-bit operand, so the statement unpacks a word.
using b16 = unsigned short;
using b32 = convcheck::u32;
using b64 = convcheck::u64;

template <class Register>
CONVCHECK_INLINE Register load(const convcheck::u32* words, int index) {
  constexpr int bits = convcheck::word_bits<Register>;
  return static_cast<Register>(convcheck::read_field(words, index * bits, bits));
}

template <class Register>
CONVCHECK_TARGET void store(convcheck::u32* words, Register value) {
  // In a register of its own: see compiler/low-word-of-f64 in cases/compiler.json.
  words[0] = convcheck::opaque(static_cast<b32>(value));
  if constexpr (sizeof value == sizeof(b64)) words[1] = static_cast<b32>(value >> 32);
}

}  // namespace ptx
