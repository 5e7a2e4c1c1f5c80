// Puts calls into a subject's arrays, runs it, and turns what it left into records for the judge.
#pragma once

#include "arrays/runner.hpp"
#include "inputs/calls.hpp"

namespace convcheck {

// What came of some calls, over the poison and over its complement.
struct Aftereffects {
  std::vector<u32> records;  // As `apply` leaves them, with no guard marked.
  std::string stray_write;   // Where the subject wrote outside its arrays, if it did.

  void note_stray_write(const std::string& where) {
    if (stray_write.empty()) stray_write = where;
  }
};

class Workbench {
 public:
  Workbench(const Case& subject_case, Module& device, ArrayRunner& runner)
      : contract_(subject_case.contract),
        rules_(subject_case.subject.array.rules),
        device_(device),
        runner_(runner) {}

  Arrays place(const Shape& shape, Operands operands) const;

  // The calls that an array of this shape holds. The last may lack some lanes.
  u64 calls_in(const Shape& shape) const;

  // Writes all of `calls` that fit, from the array's call `at` on, which is a multiple of 8.
  void write_calls(const Arrays& arrays, u64 at, const Calls& calls) const;

  // How many runs it takes to see all that the subject leaves unwritten.
  int run_count() const { return runner_.is_given_dst() ? runs_per_call : 1; }

  // Runs the subject over poison number `run`, and says where it wrote that it should not have.
  std::string run(Arrays& arrays, int run) const;

  // Fills in the records of `calls` for this run and the later ones. They lie from call `at` on.
  void read_records(const Arrays& arrays, u64 at, const Calls& calls, int run,
                    std::vector<u32>& records) const;

  // All of the above. `calls` are as many as the shape holds, and have equal run-time operands.
  Aftereffects try_calls(const Shape& shape, const Calls& calls) const;

 private:
  size_t bytes_of(u64 elements, int call_bits) const;

  const Contract& contract_;
  const ArrayRules& rules_;
  Module& device_;
  ArrayRunner& runner_;
};

}  // namespace convcheck
