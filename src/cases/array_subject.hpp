// What a case says of a subject that converts whole arrays: a kernel or a Python function.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "harness/contract.hpp"
#include "ledger/vocabulary.hpp"

namespace convcheck {

enum class Framework { numpy, torch, jax, cupy };

template <>
inline constexpr auto words<Framework> = std::to_array<std::string_view>({"numpy", "torch", "jax",
                                                                          "cupy"});

// The first few are named by a word.
enum class Quantity {
  src,
  dst,
  rbits,
  n,
  rows,
  cols,
  src_stride,
  dst_stride,
  scale,
  zero_point,
  block_scales,
  literal,
  list,
  structure,
  pointer
};

template <>
inline constexpr auto words<Quantity> =
    std::to_array<std::string_view>({"src", "dst", "rbits", "n", "rows", "cols", "src_stride",
                                     "dst_stride", "scale", "zero_point", "block_scales"});

// The C++ types that a member of a struct may have.
inline constexpr auto member_types = std::to_array<std::string_view>(
    {"i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"});

// A kernel's argument, a member of one, or one dimension of its grid.
struct Term {
  Quantity quantity = Quantity::literal;
  u64 divisor = 1;     // "n/4". It rounds up.
  std::string number;  // A literal, as JSON writes it.
  // A list is passed as a pointer to its items as 64-bit integers, a structure as its items, and a
  // pointer as the address of those.
  std::vector<Term> items;
  bool in_bytes = false;  // Of a stride.
  std::string type;       // Of a member that is a number.
};

constexpr bool is_count(Quantity quantity) {
  return quantity >= Quantity::n && quantity <= Quantity::dst_stride;
}

constexpr bool is_array(Quantity quantity) {
  return quantity <= Quantity::rbits || quantity == Quantity::block_scales;
}

// Of "multiple_of", "min_length", and a count's divisor.
inline constexpr std::int64_t largest_multiple = 1 << 20;

// Which arrays the subject may be given. Lengths count elements.
struct ArrayRules {
  int src_bits = 0;  // From one call's lanes to the next call's.
  int dst_bits = 0;
  u64 align = 0;  // Bytes. If zero, each array is aligned to one call's lanes.
  u64 multiple_of = 1;
  u64 min_length = 0;
  bool contiguous = false;  // Python: no gaps between elements or rows.
  bool has_rows = false;
  u64 large = 0;  // The length of one very long array, if one is asked for.
  // "large": false, which also rules out the one that a kernel may get unasked.
  bool never_large = false;
};

struct ArraySubject {
  std::string name;  // Of the kernel or function.
  std::string file;  // As written.
  std::filesystem::path path;
  ArrayRules rules;
};

struct PythonSubject : ArraySubject {
  Framework framework = Framework::numpy;
};

struct KernelSubject : ArraySubject {
  std::vector<Term> args;
  std::vector<Term> grid;
  std::vector<u32> block;
  u32 shared_bytes = 0;
};

enum class KernelForm { cuda, ptx, cubin };

KernelForm kernel_form(const KernelSubject& kernel);

u32 threads_in_a_block(const KernelSubject& kernel);

// The fewest elements that end on a byte in both arrays.
u64 elements_in_whole_bytes(const ArrayRules& rules, const Contract& contract);

// In bytes. Without "align", an array is aligned to one call's lanes. It is always aligned to an
// item.
u64 least_alignment(const ArrayRules& rules, int call_bits, const Format& format);

// Whether any of the terms, or of their items, is this quantity.
bool mentions(const std::vector<Term>& terms, Quantity quantity);

// The size of an item of a framework's array in this format.
constexpr int item_bytes(const Format& format) {
  int bytes = 1;
  while (8 * bytes < width(format) + format.padding_bits) bytes *= 2;
  return bytes;
}

}  // namespace convcheck
