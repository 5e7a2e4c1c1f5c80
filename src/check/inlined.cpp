#include <fmt/format.h>

#include <algorithm>

#include "check/executor.hpp"
#include "check/spec.hpp"

namespace convcheck {
namespace {

// `apply` gives each run of a call the next thread.
constexpr size_t calls_in_a_warp = 32 / runs_per_call;
constexpr size_t calls_in_a_block = harness_block_threads / runs_per_call;

// The calls again and again, each round starting `shift` places further on in a block, until
// each has been all the way round one.
Calls shifted_through_a_block(const Calls& calls, size_t shift) {
  if (calls.size() == 0) return calls;
  size_t round_length = calls.size();
  while (round_length % (2 * shift) != shift) ++round_length;
  return calls.cycled(round_length).cycled(round_length * calls_in_a_block / shift);
}

class InlinedExecutor : public Executor {
 public:
  InlinedExecutor(const Spec& spec, const LoadedEntries& entries)
      : spec_(spec),
        entries_(entries),
        dst_words_(static_cast<size_t>(spec.contract().dst_words)),
        records_size_(runs_per_call * static_cast<size_t>(record_words(spec.contract()))) {}

  Judgement check(const Calls& calls) override {
    Judgement judgement;
    apply(calls, [&](size_t first, std::span<const u32> records) {
      spec_.judge(calls, first, records, judgement);
    });
    return judgement;
  }

  std::vector<u32> results(const Calls& calls) override {
    std::vector<u32> all;
    apply(calls, [&](size_t, std::span<const u32> records) {
      for (size_t at = 0; at < records.size(); at += records_size_)
        all.insert(all.end(), &records[at], &records[at] + dst_words_);
    });
    return all;
  }

  std::optional<std::vector<u32>> constant_results(size_t call_count) override {
    std::vector<u32> out(call_count * dst_words_);
    entries_.launch(Entry::constants, {.count = 1, .out = out});
    return out;
  }

  bool changed_fp_state() const override { return entries_.module.changed_fp_state(); }

  void check_positions(const RightCalls& right, Judgement& judgement) override {
    Calls calls = shifted_through_a_block(right.specials, 1);
    calls.add_all(shifted_through_a_block(right.classes, calls_in_a_warp));
    Judgement seen = check(calls);
    describe_new_findings(seen, 0, [](size_t call, const Finding&) {
      return fmt::format("it is right in other threads, but not as call {} of a launch", call);
    });
    judgement.add(std::move(seen));
  }

  u64 sweep_step(const Sweep& /*sweep*/) const override { return u64{1} << 32; }

  Tally run_sweep(Sweep& sweep, SweepRange range, Judgement& /*judgement*/) override {
    return sweep.check(range, {}, sweep_seconds_);
  }

  Judgement replay(Sweep& sweep, SweepRange /*range*/, u64 index) override {
    Calls call(spec_.contract());
    sweep.add_call(call, index);
    return check(call);
  }

  bool may_be_wrong_in(Sweep& sweep, SweepRange range) override {
    double seconds = 0;
    return sweep.check(range, {}, seconds).mismatches.count != 0;
  }

  SweepResults convert(Sweep& sweep, SweepRange range) override {
    const size_t bytes = range.size() * dst_words_ * sizeof(u32);
    if (!converted_ || converted_->size() < bytes) converted_ = entries_.module.allocate(bytes);
    sweep.convert(range, converted_->address());
    return {converted_->address(), 32 * spec_.contract().dst_words};
  }

 private:
  void apply(const Calls& calls, const ChunkReader& read) const {
    entries_.run_calls(Entry::apply, {}, calls, records_size_, read);
  }

  const Spec& spec_;
  LoadedEntries entries_;
  size_t dst_words_;
  size_t records_size_;  // Of both runs of a call.
  std::unique_ptr<DeviceBuffer> converted_;
};

}  // namespace

std::unique_ptr<Executor> inlined_executor(const Spec& spec, const LoadedEntries& entries) {
  return std::make_unique<InlinedExecutor>(spec, entries);
}

}  // namespace convcheck
