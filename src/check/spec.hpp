// What is right for a case, and which inputs would show it wrong.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "check/executor.hpp"
#include "check/sweep.hpp"
#include "inputs/patterns.hpp"

namespace convcheck {

// Users pin the number of faults in these arrays, so nothing here may change for a released spec.
struct ArrayPlan {
  size_t least_calls = 1;  // In one array of directed calls.
  size_t most_calls = 1;
  bool counts_each_run = false;  // An overrun counts once for each poison, not for each array.
  bool counts_shapes = false;    // The calls in other shapes add to the row's inputs and digest.
};

// The calls that fill arrays of other shapes. As with ArrayPlan, they must not change.
struct ShapeInputs {
  Calls pool;  // They were right, and have equal run-time operands.
  // Which of the pool comes next, given the numbers of shapes and of calls so far.
  std::function<size_t(size_t shapes, size_t calls)> pick;
  u64 long_length = 0;
  Calls tails;  // Each fills a short array by itself.
};

struct DiagnosisRequest {
  InputLevel level = InputLevel::quick;  // That of the inputs that the row ran.
  bool identifies = false;               // A passing row is described too.
  Sweep* sweep = nullptr;                // If the subject's results on it are to be examined.
  // The module of kernels/error_counter.cu on the subject's device. It is built on first use.
  std::function<Module&()> error_counter;
};

class Spec {
 public:
  explicit Spec(const Case& subject_case) : case_(subject_case) {}
  virtual ~Spec() = default;

  const Case& subject_case() const { return case_; }
  const Contract& contract() const { return case_.contract; }

  // The witnesses and, unless the level is `witnesses`, the boundaries.
  virtual DirectedCalls directed(InputLevel level) const = 0;
  // The calls that are compiled into a module with constant operands.
  virtual Calls constants() const = 0;
  // Whether their unjudged outputs go into the row's digest. Stored ledgers depend on it.
  virtual bool digests_constants() const { return true; }
  virtual SurroundingCalls surroundings(const Calls& directed) const = 0;
  // Adds a copy of the call in which only one lane's input remains. The others take harmless
  // values, such as those of `right_call`.
  virtual void add_lone_lane(Calls& calls, const u32* call, int lane, const u32* right_call) const;
  virtual ArrayPlan array_plan() const = 0;
  virtual ShapeInputs shape_inputs(const RightCalls& right, Executor& subject) const = 0;

  // The entry points that its sweep needs beside `sweep`.
  virtual std::vector<Entry> sweep_entries() const { return {}; }
  // That of its kind of sweep in kernels/self_test.json. Empty if it needs no sweep.
  virtual std::string_view sweep_name() const = 0;
  virtual std::unique_ptr<Sweep> make_sweep(const LoadedEntries& entries) const = 0;
  // Whether some random words or run-time operands go untried, even in a sweep.
  virtual bool is_always_sampled() const = 0;

  // Adds the verdict on calls from `first` on, given their records as `apply` leaves them.
  virtual void judge(const Calls& calls, size_t first, std::span<const u32> records,
                     Judgement& judgement) const = 0;
  // A few of these results that no rule fixes.
  virtual std::vector<Sample> samples(const Calls& /*calls*/,
                                      std::span<const u32> /*results*/) const {
    return {};
  }
  // Tests what no single result can show. Nothing if there is no such thing to test.
  virtual std::optional<std::vector<Finding>> judge_statistics(Executor& /*subject*/) const {
    return {};
  }

  // Fills `row.diagnosis` and `row.breakdown`. It changes no verdict, count or digest.
  virtual void diagnose(Executor& subject, const DiagnosisRequest& request, Row& row) const = 0;

 protected:
  const Case& case_;
};

}  // namespace convcheck
