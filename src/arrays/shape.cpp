#include "arrays/shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "harness/block_judge.hpp"

namespace convcheck {
namespace {

// The most that a grid's second dimension takes is 65,535.
constexpr u64 most_rows = 1 << 15;
constexpr u64 usual_cols = 1 << 12;
constexpr u64 widest_vector_bytes = 16;

u64 allowed_cols(const ArrayRules& rules, u64 least) {
  return round_up(larger(least, rules.min_length), rules.multiple_of);
}

bool is_jax(const Subject& subject) {
  const auto* function = as<PythonSubject>(subject);
  return function != nullptr && function->framework == Framework::jax;
}

class ShapeMaker {
 public:
  explicit ShapeMaker(const Case& subject_case)
      : contract_(subject_case.contract),
        rules_(array_rules(subject_case.subject)),
        kernel_(as<KernelSubject>(subject_case.subject)),
        is_kernel_(kernel_ != nullptr),
        is_jax_(is_jax(subject_case.subject)),
        src_align_(least_alignment(rules_, rules_.src_bits, contract_.conversion.from)),
        dst_align_(is_kernel_
                       ? least_alignment(rules_, rules_.dst_bits, target(contract_.conversion))
                       : 0) {}

  std::vector<Shape> make(u64 long_length) {
    add({.cols = long_length | 1});
    if (is_jax_) {
      // It compiles anew for each length, and its arrays have no offset or stride.
      for (const u64 length : {0, 1, 2, 3, 31, 129, 1025}) add({.cols = length});
      if (rules_.has_rows) add({.cols = 33, .rows = 3});
    } else {
      add_lengths();
      add_offsets(long_length);
      if (rules_.has_rows) add_rows();
      if (!rules_.has_rows && !is_kernel_) add_spaced_elements();
    }
    return sorted_shapes();
  }

  // Each size of tile leaves some of these with a ragged end, and fills some exactly.
  std::vector<Shape> make_fenced() {
    if (is_jax_) return {};  // It copies its inputs.
    for (const u64 length : {1, 2, 3, 4, 7, 8, 16, 33, 64, 255, 256, 257, 1024, 1029}) {
      add({.cols = length});
      if (rules_.has_rows && length < 256)
        add({.cols = round_up(allowed_cols(rules_, length), row_unit()), .rows = 3});
    }
    return sorted_shapes();
  }

  // Every row starts as well aligned as the case says that an array does.
  u64 row_unit() const {
    const auto elements_in = [&](size_t bytes, int call_bits) {
      const u64 bits = 8 * larger<u64>(bytes, 1) * static_cast<u64>(contract_.lane_count);
      return bits / std::gcd(bits, static_cast<u64>(call_bits));
    };
    return std::lcm(rules_.multiple_of, std::lcm(elements_in(src_align_, rules_.src_bits),
                                                 elements_in(dst_align_, rules_.dst_bits)));
  }

 private:
  std::vector<Shape> sorted_shapes() const {
    std::vector<Shape> shapes(shapes_.begin(), shapes_.end());
    // A fault is then first seen in the simplest shape that shows it.
    std::ranges::stable_sort(shapes, {}, [](const Shape& shape) {
      return std::tuple(shape.rows > 1, shape.src_offset + shape.dst_offset != 0, shape.length());
    });
    return shapes;
  }

  void add(Shape shape) {
    shape.cols = allowed_cols(rules_, shape.cols);
    shapes_.insert(shape);
  }

  void add_around(u64 width) {
    for (const u64 length : {width - smaller(width, rules_.multiple_of), width, width + 1})
      add({.cols = length});
  }

  void add_lengths() {
    for (u64 length = 0; length <= 2 * widest_vector_bytes; ++length) add({.cols = length});
    for (u64 width = 32; width <= 1 << 16; width *= 2) add_around(width);
    for (u64 width = 48; width <= 3 << 10; width *= 2) add_around(width);
    const u64 threads = is_kernel_ ? threads_in_a_block(*kernel_) : 1;
    const auto lanes = static_cast<u64>(contract_.lane_count);
    for (const u64 width : {32 * lanes, threads, threads * lanes, 2 * threads * lanes})
      add_around(width);
    if (!is_kernel_) return;
    for (const Term& size : kernel_->grid) {
      // What one block takes, or one pass of a fixed grid.
      const u64 width = size.quantity == Quantity::literal
                            ? std::stoull(size.number) * threads * lanes
                            : size.divisor;
      if (width <= 1 << 22) add_around(width);
    }
  }

  void add_offsets(u64 long_length) {
    for (const size_t steps : {1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 32, 64, 128}) {
      const size_t src = steps * src_align_ % 256;
      const size_t dst = steps * dst_align_ % 256;
      for (const u64 length : {1, 2, 16, 67, 1029}) {
        add({.cols = length, .src_offset = src});
        add({.cols = length, .dst_offset = dst});
        add({.cols = length, .src_offset = src, .dst_offset = dst});
      }
    }
    // Misaligned arrays often take a path of their own, which should see every value too.
    add({.cols = long_length, .src_offset = src_align_ % 256, .dst_offset = dst_align_ % 256});
  }

  void add_rows() {
    const u64 unit = row_unit();
    const u64 src_unit =
        (is_kernel_ ? mentions(kernel_->args, Quantity::src_stride) : !rules_.contiguous) ? unit
                                                                                          : 0;
    const u64 dst_unit = is_kernel_ && mentions(kernel_->args, Quantity::dst_stride) ? unit : 0;
    const u64 whole_bytes = elements_in_whole_bytes(rules_, contract_);
    for (const u64 rows : {2, 3, 33}) {
      for (const u64 least : {1, 5, 32, 257, 1024}) {
        u64 cols = round_up(allowed_cols(rules_, least), std::lcm(rules_.multiple_of, whole_bytes));
        // Where both arrays have a stride, it can make up the alignment that the row lacks.
        if (src_unit == 0 || (is_kernel_ && dst_unit == 0)) cols = round_up(cols, unit);
        const u64 src_pad = round_up(cols, unit) - cols;
        const u64 dst_pad = is_kernel_ ? src_pad : 0;
        for (const auto& [src, dst] : {std::pair{0U, 0U}, {1, 0}, {0, 1}, {3, 3}, {8, 5}}) {
          add({cols, rows, src_pad + src * src_unit, dst_pad + dst * dst_unit});
        }
      }
    }
  }

  void add_spaced_elements() {
    const int item_bits = 8 * item_bytes(contract_.conversion.from);
    if (rules_.contiguous || rules_.src_bits != item_bits * contract_.lane_count) return;
    for (const u64 gap : {1, 2, 7}) {
      for (const u64 length : {2, 16, 67}) {
        shapes_.insert({.cols = 1, .rows = allowed_cols(rules_, length), .src_gap = gap});
      }
    }
  }

  const Contract& contract_;
  const ArrayRules& rules_;
  const KernelSubject* kernel_;
  bool is_kernel_;
  bool is_jax_;
  size_t src_align_;
  size_t dst_align_;  // Zero where the subject makes its own output.
  std::set<Shape> shapes_;
};

}  // namespace

Shape plain_shape(const Case& subject_case, u64 least_length) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  Shape shape{allowed_cols(rules, least_length)};
  const u64 unit = std::lcm(rules.multiple_of, usual_cols);
  while (rules.has_rows && shape.rows < most_rows && shape.cols % (2 * unit) == 0 &&
         shape.cols / 2 >= larger<u64>(rules.min_length, 1)) {
    shape.cols /= 2;
    shape.rows *= 2;
  }
  return shape;
}

std::vector<Shape> trial_shapes(const Case& subject_case, u64 long_length) {
  std::vector<Shape> all = ShapeMaker(subject_case).make(long_length);
  if (block_rule(subject_case) == nullptr) return all;
  const auto size = static_cast<u64>(block_rule(subject_case)->format.size);
  std::erase_if(all, [&](const Shape& shape) { return shape.cols % size != 0; });
  if (block_rule(subject_case)->layout != ScaleLayout::tiled) return all;

  // Elements may take half a byte, and every row is as well aligned as the first.
  const ArrayRules& rules = array_rules(subject_case.subject);
  const u64 unit = std::lcm(rules.multiple_of, larger<u64>(2 * rules.align, 1));
  constexpr u64 tile = blocks::tile_rows;
  for (const u64 rows : {tile - 1, tile, tile + 1, 2 * tile + 33}) {
    for (const u64 blocks : {1, 4, 5, 11})
      all.push_back({round_up(larger(blocks * size, rules.min_length), unit), rows});
  }
  return all;
}

Shape tail_shape(const Case& subject_case, u64 least_length) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  // Every vector of up to 32 units leaves a tail of 63, and so does each narrower one after that.
  constexpr u64 units = 64;
  const u64 whole = round_up(larger(least_length, rules.min_length), units * rules.multiple_of);
  return {whole + (units - 1) * rules.multiple_of};
}

Shape ragged_shape(const Case& subject_case, u64 least_length) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  if (!rules.has_rows) return tail_shape(subject_case, least_length + usual_cols);
  const u64 rows = least_length / usual_cols / 8 > most_rows ? most_rows + 1 : 8251;
  const u64 unit = ShapeMaker(subject_case).row_unit();
  return {((larger(least_length / rows, rules.min_length) / unit + 1) | 1) * unit, rows};
}

Shape large_shape(const Case& subject_case) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  const Shape shape = plain_shape(subject_case, rules.large);
  if (!rules.has_rows) return shape;
  const u64 unit = std::lcm<u64>(rules.multiple_of, 1024);
  return {(shape.length() / (most_rows + 1) / unit + 1) * unit, most_rows + 1};
}

std::vector<Shape> fenced_shapes(const Case& subject_case) {
  return ShapeMaker(subject_case).make_fenced();
}

std::string shape_text(const Shape& shape, const ArrayRules& rules) {
  std::string text = rules.has_rows ? fmt::format("shape {} x {}", shape.rows, shape.cols)
                                    : fmt::format("length {}", shape.length());
  if (shape.src_gap != 0) text += fmt::format(", src stride {}", shape.cols + shape.src_gap);
  if (shape.dst_gap != 0) text += fmt::format(", dst stride {}", shape.cols + shape.dst_gap);
  if (shape.src_offset != 0) text += fmt::format(", src byte offset {}", shape.src_offset);
  if (shape.dst_offset != 0) text += fmt::format(", dst byte offset {}", shape.dst_offset);
  return text;
}

std::string shape_help(const Shape& shape, const Case& subject_case) {
  const auto key = [](std::string_view text) {
    return fmt::format("if the subject need not take this, say so with {}", text);
  };
  if (shape.src_gap != 0 && as<PythonSubject>(subject_case.subject) != nullptr)
    return key(R"("contiguous")");
  if (shape.src_offset + shape.dst_offset != 0 || shape.rows > 1) return key(R"("align")");
  return key(shape.cols == 0 ? R"("min_length")" : R"("multiple_of")");
}

}  // namespace convcheck
