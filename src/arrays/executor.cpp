#include "arrays/executor.hpp"

#include <bit>
#include <chrono>

#include "arrays/block_scales.hpp"
#include "arrays/trials.hpp"

namespace convcheck {
namespace {

// NumPy uses one core, so each core converts a part of a sweep's array.
u64 sweep_parts(const Case& subject_case, int cores) {
  const auto* function = as<PythonSubject>(subject_case.subject);
  const bool splits = function != nullptr && function->framework == Framework::numpy &&
                      !function->rules.has_rows && block_rule(subject_case) == nullptr;
  return splits ? std::bit_floor(static_cast<u64>(cores)) : 1;
}

// Its module holds only the checker. A sweep fills arrays in device memory, has the subject convert
// them, and filters the results there.
class ArrayExecutor : public Executor {
 public:
  ArrayExecutor(const Spec& spec, Module& device, ArrayRunner& runner, int cores,
                std::filesystem::path lock_file)
      : spec_(spec),
        case_(spec.subject_case()),
        lanes_(static_cast<u64>(spec.contract().lane_count)),
        harness_(spec, device, runner),
        sweep_parts_(sweep_parts(case_, cores)),
        lock_file_(std::move(lock_file)) {}

  Judgement check(const Calls& calls) override {
    Judgement judgement;
    in_plain_arrays(calls, spec_.array_plan().most_calls, [&](const PlainRun& run) {
      const size_t known = judgement.faults.size();
      harness_.judge(run.shape, 0, run.calls, run.indices.size(), run.outcome, judgement);
      for (Fault& fault : std::span(judgement.faults).subspan(known))
        fault.call = run.indices[fault.call];
    });
    return judgement;
  }

  std::vector<u32> results(const Calls& calls) override {
    return results(calls, spec_.array_plan().most_calls);
  }

  std::vector<u32> results_in_one_array(const Calls& calls) override {
    return results(calls, calls.size());
  }

  std::optional<std::vector<u32>> tail_results(const Calls& calls) override {
    const Shape shape = plain_shape(case_, lanes_);
    std::vector<u32> all;
    for (size_t call = 0; call < calls.size(); ++call) {
      const ArrayOutcome outcome =
          harness_.try_calls(shape, calls.cycled(1, call).cycled(harness_.calls_in(shape)));
      std::ranges::copy(dst_of(outcome, shape.length() / lanes_ - 1), std::back_inserter(all));
    }
    return all;
  }

  bool changed_fp_state() const override { return harness_.runner().changed_fp_state(); }

  void check_positions(const RightCalls& right, Judgement& judgement) override {
    if (auto trials = trials_of(right, judgement)) {
      trials->try_classes_in_every_warp();
      trials->try_uniform_arrays();
    }
  }

  void check_shapes(const RightCalls& right, Judgement& judgement) override {
    if (auto trials = trials_of(right, judgement, false)) trials->try_shapes();
  }

  void check_ends(const RightCalls& right, Judgement& judgement) override {
    if (auto trials = trials_of(right, judgement)) {
      trials->try_classes_in_tails();
      trials->try_ragged_arrays();
      trials->try_huge_array(lock_file_);
    }
  }

  void check_fences(const RightCalls& right, Judgement& judgement) override {
    if (auto trials = trials_of(right, judgement)) trials->try_fences();
  }

  u64 sweep_step(const Sweep& sweep) const override {
    return sweep.calls_in_an_array() * sweep_parts_;
  }

  Tally run_sweep(Sweep& sweep, SweepRange range, Judgement& judgement) override {
    const auto start = std::chrono::steady_clock::now();
    Arrays arrays = filled_arrays(sweep, range);
    ArrayOutcome outcome;
    harness_.run(arrays, poison_number(sweep, range), outcome);
    double device_seconds = 0;
    Tally tally = sweep.check(range, addresses(arrays), device_seconds);
    // No one call is to blame, so the first stands for them all.
    if (outcome.stray_runs != 0) tally.overruns = {1, ~range.first, range.first + 1};
    outcome.stray_runs = 0;
    harness_.judge(arrays.shape, 0, Calls(spec_.contract()), 0, outcome, judgement);
    sweep_seconds_ +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return tally;
  }

  // The subject gets the same array again, because a fault may depend on the call's place in it.
  Judgement replay(Sweep& sweep, SweepRange range, u64 index) override {
    const u64 part = sweep.calls_in_an_array();
    range.first += (index - range.first) / part * part;
    range.end = std::min(range.end, range.first + part);
    const u64 place = sweep.place(whole_array(range), index);
    Calls call(spec_.contract());
    sweep.add_call(call, index);
    ArrayOutcome outcome;
    Shape shape;
    for (int run = 0; run < harness_.run_count(); ++run) {
      Arrays arrays = filled_arrays(sweep, range);
      shape = arrays.shape;
      harness_.run(arrays, run, outcome);
      harness_.read_records(arrays, place, call, run, outcome.records);
    }
    Judgement judgement;
    harness_.judge(shape, place, call, 1, outcome, judgement);
    return judgement;
  }

  SweepResults convert(Sweep& sweep, SweepRange range) override {
    Arrays arrays = filled_arrays(sweep, range);
    ArrayOutcome unjudged;
    harness_.run(arrays, poison_number(sweep, range), unjudged);
    return {arrays.dst.address(), array_rules(case_.subject).dst_bits};
  }

 private:
  // What came of one plain array. It starts with the calls that `indices` name, and the rest is
  // padding.
  struct PlainRun {
    Shape shape;
    std::span<const size_t> indices;
    Calls calls;
    ArrayOutcome outcome;
  };

  // There are few lengths, since some frameworks compile for each.
  template <class Use>
  void in_plain_arrays(const Calls& calls, size_t most_calls, Use use) const {
    const size_t least_calls = spec_.array_plan().least_calls;
    for (const auto& [operands, group] : calls.by_operands()) {
      for (size_t first = 0; first < group.size(); first += most_calls) {
        const size_t count = std::min(group.size() - first, most_calls);
        const auto indices = std::span(group).subspan(first, count);
        const Shape shape =
            plain_shape(case_, std::bit_ceil(std::max(count, least_calls)) * lanes_);
        PlainRun run{shape, indices, calls.picked(indices).cycled(harness_.calls_in(shape))};
        run.outcome = harness_.try_calls(shape, run.calls);
        use(run);
      }
    }
  }

  std::vector<u32> results(const Calls& calls, size_t most_calls) const {
    const auto dst_words = static_cast<size_t>(spec_.contract().dst_words);
    std::vector<u32> all(calls.size() * dst_words);
    in_plain_arrays(calls, most_calls, [&](const PlainRun& run) {
      for (size_t call = 0; call < run.indices.size(); ++call)
        std::ranges::copy(dst_of(run.outcome, call), &all[run.indices[call] * dst_words]);
    });
    return all;
  }

  std::span<const u32> dst_of(const ArrayOutcome& outcome, size_t call) const {
    const size_t size = runs_per_call * static_cast<size_t>(record_words(spec_.contract()));
    return std::span(outcome.records).subspan(call * size, spec_.contract().dst_words);
  }

  // Nothing if no call was right. The row has then failed already.
  std::optional<ArrayTrials> trials_of(const RightCalls& right, Judgement& judgement,
                                       bool may_clobber = true) {
    if (!shape_inputs_) {
      shape_inputs_ = spec_.shape_inputs(right, *this);
      // A known clobber of every input must not hide wrong values elsewhere.
      pool_clobbers_ = shape_inputs_->pool.size() == 0;
      if (pool_clobbers_) shape_inputs_->pool = right.classes;
    }
    if (shape_inputs_->pool.size() == 0 || (pool_clobbers_ && !may_clobber)) return std::nullopt;
    return ArrayTrials(harness_, right, *shape_inputs_, judgement);
  }

  static int poison_number(const Sweep& sweep, SweepRange range) {
    return static_cast<int>(range.first / sweep.calls_in_an_array() % runs_per_call);
  }

  // A range that ends a sweep early still gets an array of round length.
  static SweepRange whole_array(SweepRange range) {
    return {range.first, range.first + std::bit_ceil(range.size())};
  }

  SweepArrays addresses(const Arrays& arrays) const {
    SweepArrays all{arrays.src.address(), arrays.dst.address(),
                    arrays.rbits ? arrays.rbits->address() : nullptr,
                    arrays.src_after.value_or(arrays.src).address()};
    if (block_rule(case_) != nullptr) {
      all.block_scales = reinterpret_cast<unsigned char*>(arrays.block_scales.value().address());
      all.row_blocks = ScaleMap(*block_rule(case_), arrays.shape).row_blocks();
    }
    return all;
  }

  Arrays filled_arrays(Sweep& sweep, SweepRange range) const {
    range = whole_array(range);
    Calls first(spec_.contract());
    sweep.add_call(first, range.first);
    Arrays arrays = harness_.place(plain_shape(case_, range.size() * lanes_),
                                   read_operands(spec_.contract(), first.operands(0)));
    arrays.may_be_split = range.size() > sweep.calls_in_an_array();
    sweep.fill(range, addresses(arrays));
    harness_.write_calls(arrays, range.size(),
                         first.cycled(harness_.calls_in(arrays.shape) - range.size()));
    return arrays;
  }

  const Spec& spec_;
  const Case& case_;
  u64 lanes_;
  ArrayHarness harness_;
  u64 sweep_parts_;
  std::filesystem::path lock_file_;
  std::optional<ShapeInputs> shape_inputs_;
  bool pool_clobbers_ = false;
};

}  // namespace

std::unique_ptr<Executor> array_executor(const Spec& spec, Module& device, ArrayRunner& runner,
                                         int cores, std::filesystem::path lock_file) {
  return std::make_unique<ArrayExecutor>(spec, device, runner, cores, std::move(lock_file));
}

}  // namespace convcheck
