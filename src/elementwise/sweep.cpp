#include "elementwise/sweep.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "elementwise/answers.hpp"
#include "harness/span_arrays.hpp"

namespace convcheck {
namespace {

static_assert(sweep_unit == span_length);

std::vector<u32> answer_table(const Contract& contract) {
  std::vector<u64> codes(size_t{1} << width(contract.conversion.from));
  std::iota(codes.begin(), codes.end(), 0);
  const size_t setting_words = codes.size() * sizeof(Answer) / sizeof(u32);
  std::vector<u32> table(setting_words * setting_count(contract));
  for (u32 index = 0; index < setting_count(contract); ++index) {
    const std::vector<Answer> answers = answers_for(contract, codes, setting(contract, index));
    std::memcpy(&table[index * setting_words], answers.data(), setting_words * sizeof(u32));
  }
  return table;
}

u32 spans_in(u64 calls) { return static_cast<u32>(calls >> span_bits); }

class ElementwiseSweep : public Sweep {
 public:
  ElementwiseSweep(const Case& subject_case, const LoadedEntries& entries)
      : contract_(subject_case.contract),
        rules_(array_rules(subject_case.subject)),
        entries_(entries),
        traits_(entries.module.traits()) {
    if (sweep_takes_answers(contract_)) answers_ = answer_table(contract_);
  }

  std::vector<SweepRange> parts() const override {
    std::vector<SweepRange> all;
    for (u64 index = 0; index < setting_count(contract_); ++index)
      all.push_back({index * calls_of_a_setting(), (index + 1) * calls_of_a_setting()});
    return all;
  }

  bool repeats_directed_inputs() const override {
    return sweep_kind(contract_) != SweepKind::directed;
  }

  void add_call(Calls& calls, u64 index) const override { add_sweep_call(calls, index); }

  std::optional<size_t> audit(const Calls& calls, Executor& /*subject*/) override {
    std::optional<size_t> disputed;
    if (sweep_takes_answers(contract_)) return disputed;  // It has no oracle of its own.
    entries_.run_calls(Entry::sweep, SweepTask::audit, calls, audit_words,
                       [&](size_t first, std::span<const u32> words) {
                         if (!disputed) disputed = first_disputed_call(calls, first, words);
                       });
    return disputed;
  }

  Tally check(SweepRange range, const SweepArrays& arrays, double& seconds) override {
    return launch(Entry::sweep, SweepTask::check, range, arrays, seconds);
  }

  void convert(SweepRange range, u32* results) override {
    double seconds = 0;
    launch(Entry::sweep, SweepTask::emit, range, {.dst = results}, seconds);
  }

  u64 calls_in_an_array() const override {
    // Any index then fits an int, which is all that a kernel with a 32-bit length can take.
    constexpr u64 most_elements = 1 << 30;
    const int call_bits = std::max({rules_.src_bits, rules_.dst_bits, 32 * contract_.random_words});
    const u64 calls = std::min({traits_.sweep_array_bytes * 8 / static_cast<u64>(call_bits),
                                calls_of_a_setting(), most_elements / contract_.lane_count});
    return std::bit_floor(std::max(calls, sweep_unit));
  }

  void fill(SweepRange range, const SweepArrays& arrays) override {
    double seconds = 0;
    launch(Entry::fill, SweepTask::check, range, arrays, seconds);
  }

  u64 place(SweepRange range, u64 index) const override {
    return call_place(traits_.interleaves_spans, spans_in(range.size()),
                      spans_in(index - range.first), static_cast<u32>(index % span_length));
  }

 private:
  u64 calls_of_a_setting() const { return u64{spans_of_a_setting(contract_)} * span_length; }

  Tally launch(Entry entry, SweepTask task, SweepRange range, const SweepArrays& arrays,
               double& seconds) const {
    std::array<u32, tally_slots * sizeof(Tally) / sizeof(u32)> out{};
    seconds += entries_.launch(entry, {.count = spans_in(range.size()),
                                       .in = answers_,
                                       .out = out,
                                       .is_sweep = true,
                                       .arrays = {.first_span = spans_in(range.first),
                                                  .results = arrays.dst,
                                                  .sources = arrays.src,
                                                  .random_words = arrays.rbits,
                                                  .sources_after = arrays.src_after},
                                       .task = task});
    Tally sum;
    for (const Tally& slot : std::bit_cast<std::array<Tally, tally_slots>>(out))
      merge_into(sum, slot);
    return sum;
  }

  const Contract& contract_;
  const ArrayRules& rules_;
  LoadedEntries entries_;
  DeviceTraits traits_;
  std::vector<u32> answers_;
};

}  // namespace

std::unique_ptr<Sweep> elementwise_sweep(const Case& subject_case, const LoadedEntries& entries) {
  return std::make_unique<ElementwiseSweep>(subject_case, entries);
}

}  // namespace convcheck
