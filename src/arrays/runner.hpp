// Running a kernel or a function on arrays in device memory. Nothing here judges.
#pragma once

#include "arrays/placed_array.hpp"
#include "arrays/shape.hpp"

namespace convcheck {

// Where unmapped memory lies, so that a read outside the subject's inputs faults.
enum class Fence { none, before, after };

struct Arrays {
  Shape shape;
  PlacedArray src;
  PlacedArray dst;
  std::optional<PlacedArray> rbits;
  Operands operands;
  std::optional<PlacedArray> src_after;  // Set by a subject that reports its source after the cast.
  bool may_be_split = false;             // The subject may be given its parts side by side.
  std::optional<PlacedArray> block_scales;  // For a block-scaled format, on either side.
  Fence fence = Fence::none;
  size_t fence_align = 1;  // Bytes. The end of `src`, rounded up to this, touches a fence after it.
};

// The buffer that each array takes.
enum ArraySlot : size_t {
  src_slot,
  dst_slot,
  rbits_slot,
  src_after_slot,
  block_scales_slot,
  list_slot
};

class ArrayRunner {
 public:
  virtual ~ArrayRunner() = default;

  // Returns once `dst` is written. Throws SubjectFault and DeviceError.
  virtual void run(Arrays& arrays) = 0;

  // Whether a run might read what another left in a GPU's shared memory.
  virtual bool may_use_scratch_memory() const { return true; }
  // Whether it is told its length in 64 bits, and can be launched on an array of this shape.
  virtual bool takes_huge_array(const Shape& /*shape*/) const { return false; }

  // If not, the subject makes its own output, and all of that is copied to `dst`.
  virtual bool is_given_dst() const = 0;
  // Whether the subject has ever left the floating-point state changed. It is reset each time.
  virtual bool changed_fp_state() const { return false; }
};

}  // namespace convcheck
