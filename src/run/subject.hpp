#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "build/module_source.hpp"
#include "device/module.hpp"
#include "inputs/calls.hpp"
#include "judge/judge.hpp"
#include "run/sweep_entry.hpp"

namespace convcheck {

// The results of a range of spans, in device memory that the subject owns until its next use.
// The result of the call at call_place() p starts at bit p * call_bits.
struct SpanResults {
  SpanArrays arrays;
  u32 spans = 0;
  int call_bits = 0;
};

// Takes the words that a device left for the calls from `first` on.
using ChunkReader = std::function<void(size_t first, std::span<const u32> words)>;

// A subject of any kind, ready to run on a device.
class LoadedSubject {
 public:
  virtual ~LoadedSubject() = default;

  // Runs the calls and has them judged.
  virtual Judgement check(const Calls& calls) = 0;

  // The same for the one call that the sweep made at `index`.
  virtual Judgement check_sweep_call(const Calls& call, u64 index);

  // What else goes wrong with these calls at other lengths, offsets and strides of arrays.
  virtual Judgement check_shapes(const Calls& /*calls*/) { return {}; }

  // Each call's `dst` words.
  virtual std::vector<u32> results(const Calls& calls) = 0;

  // The same at the end of a short array, where the kind takes arrays.
  virtual std::optional<std::vector<u32>> tail_results(const Calls& /*calls*/) { return {}; }

  // The same for constant_calls() as compile-time constants, where the kind has such a path.
  virtual std::optional<std::vector<u32>> constant_results(size_t call_count) = 0;

  // What the sweep's oracle expects, as write_audit lays it out.
  virtual void audit(const Calls& calls, const ChunkReader& read) = 0;

  virtual Tally sweep() = 0;
  double sweep_seconds() const { return sweep_seconds_; }

  // False only if a sweep of these spans finds no wrong value.
  virtual bool may_be_wrong_in(u32 /*first_span*/, u32 /*spans*/) { return true; }

  // Converts the sweep's inputs from `first_span` on, and judges nothing. It may take fewer spans
  // than `most_spans`, and takes none if it cannot do this.
  virtual SpanResults emit(u32 /*first_span*/, u32 /*most_spans*/) { return {}; }

 protected:
  double sweep_seconds_ = 0;
};

// A subject that is compiled into a module together with its harness.
class CompiledSubject : public LoadedSubject {
 public:
  CompiledSubject(Module& module, size_t number, const Contract& contract)
      : module_(module), number_(number), contract_(contract) {}

  Judgement check(const Calls& calls) override;
  std::vector<u32> results(const Calls& calls) override;
  std::optional<std::vector<u32>> constant_results(size_t call_count) override;
  void audit(const Calls& calls, const ChunkReader& read) override;
  Tally sweep() override;
  bool may_be_wrong_in(u32 first_span, u32 spans) override;
  SpanResults emit(u32 first_span, u32 most_spans) override;

 private:
  const SweepEntry& sweep_entry();

  void in_chunks(Entry entry, SweepTask task, const Calls& calls, size_t words_for_a_call,
                 const ChunkReader& read);

  Module& module_;
  size_t number_;
  const Contract& contract_;
  std::optional<SweepEntry> sweep_entry_;
  std::unique_ptr<DeviceBuffer> emitted_;
};

}  // namespace convcheck
