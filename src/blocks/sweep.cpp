#include "blocks/sweep.hpp"

#include <array>
#include <bit>
#include <stdexcept>

#include "blocks/directed.hpp"

namespace convcheck::blocks {
namespace {

// Enough for every 16-bit value under every scale, and nearly as many random blocks again.
constexpr u32 least_for_a_tensor_scale = 1 << 21;
static_assert(groups_of_every_value(formats::mxfp4) * scale_count(formats::mxfp4) <
                  least_for_a_tensor_scale &&
              groups_of_every_value(formats::nvfp4) * scale_count(formats::nvfp4) <
                  least_for_a_tensor_scale);

class BlockSweep : public Sweep {
 public:
  BlockSweep(const Case& subject_case, const LoadedEntries& entries)
      : rule_(std::get<BlockRule>(subject_case.rule)),
        entries_(entries),
        traits_(entries.module.traits()) {
    for (const u32 tensor_scale : tensor_scales(subject_case))
      by_tensor_scale_.push_back(range_under(rule_, tensor_scale));
    const u64 count = by_tensor_scale_.size();
    share_ = larger<u64>((traits_.swept_blocks + count - 1) / count, least_for_a_tensor_scale);
  }

  std::vector<SweepRange> parts() const override {
    std::vector<SweepRange> all;
    for (u64 part = 0; part < by_tensor_scale_.size(); ++part)
      all.push_back({part * share_, (part + 1) * share_});
    return all;
  }

  bool repeats_directed_inputs() const override { return false; }

  void add_call(Calls& calls, u64 index) const override {
    std::array<u32, max_block_size + 2> words{};
    sweep_block(rule_, by_tensor_scale_.at(index / share_), static_cast<u32>(index % share_),
                words.data());
    calls.add_copy(words.data());
  }

  // The two judges must agree on real results, and on the same with a bit flipped.
  std::optional<size_t> audit(const Calls& calls, Executor& subject) override {
    constexpr size_t most_audited = 1 << 14;
    const auto operands = static_cast<size_t>(operands_size(rule_));
    const auto words = static_cast<size_t>(dst_size(rule_));
    const size_t stride = (calls.size() / most_audited + 1) | 1;
    const Calls some = calls.where([&](size_t call) { return call % stride == 0; });
    const std::vector<u32> results = subject.results(some);
    std::vector<u32> in;
    for (size_t at = 0; at < some.size(); ++at) {
      in.insert(in.end(), some.operands(at), some.operands(at) + operands);
      in.insert(in.end(), &results[at * words], &results[at * words] + words);
      const u64 random = mix(at);
      in[in.size() - 1 - (random >> 8) % words] ^= static_cast<u32>(random >> 5 & 1) << random % 32;
    }
    std::vector<u32> out(some.size() * verdict_words);
    entries_.launch(Entry::audit, {.count = static_cast<u32>(some.size()), .in = in, .out = out});
    for (size_t at = 0; at < some.size(); ++at) {
      const u32* block = &in[at * (operands + words)];
      const Verdict ours = judge_block(rule_, block, block + operands);
      if (out[at * verdict_words] != ours.wrong_lanes ||
          (out[at * verdict_words + 1] != 0) != ours.wrong_scale)
        return at * stride;
    }
    return std::nullopt;
  }

  Tally check(SweepRange range, const SweepArrays& arrays, double& seconds) override {
    Tally tally = launch(Entry::sweep, range, arrays, seconds);
    // The device numbers the blocks of each tensor scale from 0.
    const u64 start = range.first / share_ * share_;
    for (const SweptKind& each : swept_kinds) {
      FaultCount* faults = &(tally.*each.faults);
      if (faults->count == 0) continue;
      faults->inverted_first -= start;
      faults->after_last += start;
    }
    return tally;
  }

  void convert(SweepRange /*range*/, u32* /*results*/) override {
    throw std::logic_error("a sweep of blocks is never examined");
  }

  u64 calls_in_an_array() const override { return traits_.sweep_array_blocks; }

  void fill(SweepRange range, const SweepArrays& arrays) override {
    double seconds = 0;
    launch(Entry::fill, range, arrays, seconds);
  }

  u64 place(SweepRange range, u64 index) const override { return index - range.first; }

 private:
  Tally launch(Entry entry, SweepRange range, const SweepArrays& arrays, double& seconds) const {
    constexpr u64 most_threads = 1 << 20;
    BlockRange blocks = by_tensor_scale_.at(range.first / share_);
    blocks.first = static_cast<u32>(range.first % share_);
    blocks.end = blocks.first + static_cast<u32>(range.size());
    blocks.row_blocks = arrays.row_blocks;
    blocks.src = arrays.src;
    blocks.dst = arrays.dst;
    blocks.scales = arrays.block_scales;
    const auto in = std::bit_cast<std::array<u32, sizeof blocks / sizeof(u32)>>(blocks);
    std::array<u32, sizeof(Tally) / sizeof(u32)> out{};
    seconds +=
        entries_.launch(entry, {.count = static_cast<u32>(smaller(range.size(), most_threads)),
                                .in = in,
                                .out = out,
                                .is_sweep = true});
    return std::bit_cast<Tally>(out);
  }

  const BlockRule& rule_;
  LoadedEntries entries_;
  DeviceTraits traits_;
  std::vector<BlockRange> by_tensor_scale_;
  u64 share_ = 0;  // The blocks under each tensor scale.
};

}  // namespace

std::unique_ptr<Sweep> block_sweep(const Case& subject_case, const LoadedEntries& entries) {
  return std::make_unique<BlockSweep>(subject_case, entries);
}

}  // namespace convcheck::blocks
