// The lengths, offsets and strides at which a subject's arrays are tried.
#pragma once

#include <string>
#include <vector>

#include "cases/case.hpp"

namespace convcheck {

// Elements count from the first of row 0. Spaced elements of one dimension are rows of one.
struct Shape {
  u64 cols = 0;
  u64 rows = 1;
  u64 src_gap = 0;  // Elements between the end of a row and the next row.
  u64 dst_gap = 0;
  size_t src_offset = 0;  // Bytes past a multiple of 256.
  size_t dst_offset = 0;

  u64 length() const { return rows * cols; }
  auto operator<=>(const Shape&) const = default;  // NOLINT(modernize-use-nullptr)
};

constexpr u64 round_up(u64 count, u64 multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Aligned, with no gap, and the shortest that the case allows of at least this length.
Shape plain_shape(const Case& subject_case, u64 least_length);

// Short ones first. The longest have `long_length` elements or a few more.
std::vector<Shape> trial_shapes(const Case& subject_case, u64 long_length);

// One row of at least this length, which leaves a tail after vectors of any width.
Shape tail_shape(const Case& subject_case, u64 least_length = 0);
// For millions of elements or more: no round number of them, or of rows.
Shape ragged_shape(const Case& subject_case, u64 least_length);
// The one that "large" asks for.
Shape large_shape(const Case& subject_case);
// Short ones with no gaps, to be put against unmapped memory.
std::vector<Shape> fenced_shapes(const Case& subject_case);

// "length 33, src offset 4 bytes"
std::string shape_text(const Shape& shape, const ArrayRules& rules);

// How the case would rule out one of the trial shapes.
std::string shape_help(const Shape& shape, const Case& subject_case);

}  // namespace convcheck
