// Puts calls into a subject's arrays, runs it, and has what it left judged.
#pragma once

#include <string>
#include <vector>

#include "arrays/runner.hpp"
#include "check/spec.hpp"

namespace convcheck {

// What came of some calls, over the poison and over its complement.
struct ArrayOutcome {
  std::vector<u32> records;  // As `apply` leaves them, with no guard marked.
  std::string stray_write;   // Where the subject first wrote outside its arrays, if it did.
  u64 stray_runs = 0;
  std::string padding_fault;  // Of tiled block scales.
};

class ArrayHarness {
 public:
  ArrayHarness(const Spec& spec, Module& device, ArrayRunner& runner)
      : spec_(spec),
        contract_(spec.contract()),
        rules_(array_rules(spec.subject_case().subject)),
        block_(block_rule(spec.subject_case())),
        device_(device),
        runner_(runner) {}

  const Spec& spec() const { return spec_; }
  const Case& subject_case() const { return spec_.subject_case(); }
  Module& device() const { return device_; }
  ArrayRunner& runner() const { return runner_; }

  // The calls that an array of this shape holds. The last may lack some lanes.
  u64 calls_in(const Shape& shape) const;
  // Of both arrays together.
  size_t bytes_in(const Shape& shape) const;

  Arrays place(const Shape& shape, Operands operands) const;
  // Writes all of `calls` that fit, from the array's call `at` on, which is a multiple of 8.
  void write_calls(const Arrays& arrays, u64 at, const Calls& calls) const;
  // How many runs it takes to see all that the subject leaves unwritten.
  int run_count() const { return runner_.is_given_dst() ? runs_per_call : 1; }
  // Runs the subject over poison number `run`, and notes what it wrote that it should not have.
  void run(Arrays& arrays, int run, ArrayOutcome& outcome) const;
  // Fills in the records of `calls` for this run and the later ones. They lie from call `at` on.
  void read_records(const Arrays& arrays, u64 at, const Calls& calls, int run,
                    std::vector<u32>& records) const;
  // All of the above. `calls` are as many as the shape holds, and have equal run-time operands.
  ArrayOutcome try_calls(const Shape& shape, const Calls& calls) const;

  // Adds the verdict on the first `count` of `calls`, which lay in arrays of this shape from call
  // `at` on. Findings say where.
  void judge(const Shape& shape, u64 at, const Calls& calls, size_t count,
             const ArrayOutcome& outcome, Judgement& judgement) const;

 private:
  size_t bytes_of(u64 elements, int call_bits) const;

  const Spec& spec_;
  const Contract& contract_;
  const ArrayRules& rules_;
  const BlockRule* block_;
  Module& device_;
  ArrayRunner& runner_;
};

}  // namespace convcheck
