#include "arrays/harness.hpp"

#include <fmt/core.h>

#include "arrays/block_scales.hpp"
#include "harness/block_judge.hpp"
#include "judge/judge.hpp"

namespace convcheck {
namespace {

// They differ, so that a copy from one array's guard to the other's shows.
constexpr std::uint8_t src_poison = 0x3c;
constexpr std::uint8_t dst_poison = 0xa6;
constexpr std::uint8_t scales_poison = 0x6d;

// Calls packed end to end, as an array holds them.
class PackedCalls {
 public:
  PackedCalls(const PlacedArray& array, u64 at, size_t calls, int call_bits)
      : array_(array),
        call_bits_(static_cast<size_t>(call_bits)),
        first_byte_(at * call_bits_ / 8),
        first_bit_(at * call_bits_ % 8),
        bytes_(std::min((first_bit_ + calls * call_bits_ + 7) / 8, array.size() - first_byte_)),
        words_(calls * call_bits_ / 32 + 2) {}

  void upload() const {
    array_.upload(first_byte_, std::as_bytes(std::span(words_)).first(bytes_));
  }
  void download() {
    array_.download(first_byte_, std::as_writable_bytes(std::span(words_)).first(bytes_));
  }

  void put(size_t call, const u32* from) {
    by_words(call, call_bits_, [&](u32* word, int offset, size_t i, int bits) {
      write_field(word, offset, bits, from[i]);
    });
  }

  // Copies only the call's lowest `call_bits`.
  void get(size_t call, size_t call_bits, u32* to) {
    by_words(call, call_bits, [&](const u32* word, int offset, size_t i, int bits) {
      write_field(&to[i], 0, bits, read_field(word, offset, bits));
    });
  }

 private:
  template <class Copy>
  void by_words(size_t call, size_t bits, Copy copy) {
    const size_t at = first_bit_ + call * call_bits_;
    for (size_t i = 0; 32 * i < bits; ++i) {
      copy(&words_[at / 32 + i], static_cast<int>(at % 32), i,
           static_cast<int>(std::min<size_t>(bits - 32 * i, 32)));
    }
  }

  const PlacedArray& array_;
  size_t call_bits_;
  size_t first_byte_;
  size_t first_bit_;
  size_t bytes_;
  std::vector<u32> words_;
};

std::string stray_text(std::string_view name, const PlacedArray& array) {
  const std::optional<std::ptrdiff_t> at = array.stray_write();
  if (!at) return {};
  const Extent& extent = array.extent();
  const auto end = static_cast<std::ptrdiff_t>(extent.rows * (extent.row_bytes + extent.gap_bytes) -
                                               extent.gap_bytes);
  return fmt::format("it wrote {} {}, at byte {} of {}",
                     *at < 0     ? "before"
                     : *at < end ? "in a gap of"
                                 : "past the end of",
                     name, *at, end);
}

}  // namespace

size_t ArrayHarness::bytes_of(u64 elements, int call_bits) const {
  return (elements * static_cast<u64>(call_bits) / static_cast<u64>(contract_.lane_count) + 7) / 8;
}

u64 ArrayHarness::calls_in(const Shape& shape) const {
  const auto lanes = static_cast<u64>(contract_.lane_count);
  return (shape.length() + lanes - 1) / lanes;
}

size_t ArrayHarness::bytes_in(const Shape& shape) const {
  return bytes_of(shape.length(), rules_.src_bits + rules_.dst_bits + 32 * contract_.random_words +
                                      (block_ != nullptr ? 8 : 0));
}

Arrays ArrayHarness::place(const Shape& shape, Operands operands) const {
  const auto extent = [&](size_t offset, u64 gap, int call_bits) {
    return Extent{offset, shape.rows, bytes_of(shape.cols, call_bits), bytes_of(gap, call_bits)};
  };
  Arrays arrays{shape,
                {device_, src_slot, extent(shape.src_offset, shape.src_gap, rules_.src_bits)},
                {device_, dst_slot, extent(shape.dst_offset, shape.dst_gap, rules_.dst_bits)}};
  if (contract_.random_words != 0) {
    arrays.rbits.emplace(
        device_, rbits_slot,
        Extent{.row_bytes = calls_in(shape) * contract_.random_words * sizeof(u32)});
  }
  if (block_ != nullptr) {
    arrays.block_scales.emplace(device_, block_scales_slot,
                                Extent{.row_bytes = ScaleMap(*block_, shape).bytes()});
    if (!block_->quantises) arrays.block_scales->poison(0, true);  // For the padding.
  }
  arrays.operands = operands;
  return arrays;
}

void ArrayHarness::write_calls(const Arrays& arrays, u64 at, const Calls& calls) const {
  const auto write = [&](const PlacedArray& array, int call_bits, int first_word) {
    PackedCalls packed(array, at, calls.size(), call_bits);
    for (size_t call = 0; call < calls.size(); ++call)
      packed.put(call, calls.operands(call) + first_word);
    packed.upload();
  };
  write(arrays.src, rules_.src_bits, 0);
  if (arrays.rbits) write(*arrays.rbits, 32 * contract_.random_words, contract_.src_words);
  if (block_ == nullptr || block_->quantises) return;
  std::vector<std::byte> scales(calls.size());
  for (size_t call = 0; call < calls.size(); ++call)
    scales[call] = static_cast<std::byte>(calls.operands(call)[blocks::element_words(*block_)]);
  ScaleMap(*block_, arrays.shape).write(arrays.block_scales.value(), at, scales);
}

void ArrayHarness::run(Arrays& arrays, int run, ArrayOutcome& outcome) const {
  const std::uint8_t flip = run % 2 == 0 ? 0 : 0xff;
  const bool gives_scales = block_ != nullptr && block_->quantises;
  arrays.src.poison(src_poison ^ flip, false);
  arrays.dst.poison(dst_poison ^ flip, runner_.is_given_dst());
  if (arrays.rbits) arrays.rbits->poison(src_poison ^ flip, false);
  if (arrays.block_scales) arrays.block_scales->poison(scales_poison ^ flip, gives_scales);
  if (runner_.may_use_scratch_memory()) device_.poison_scratch_memory();
  runner_.run(arrays);

  std::string stray = stray_text("dst", arrays.dst);
  if (stray.empty()) stray = stray_text("src", arrays.src);
  if (stray.empty() && arrays.rbits) stray = stray_text("rbits", *arrays.rbits);
  if (stray.empty() && arrays.block_scales)
    stray = stray_text("block_scales", *arrays.block_scales);
  if (!stray.empty() && outcome.stray_runs++ == 0) outcome.stray_write = stray;
  if (gives_scales && !block_->free_padding && outcome.padding_fault.empty()) {
    outcome.padding_fault =
        ScaleMap(*block_, arrays.shape)
            .padding_fault(arrays.block_scales.value(), runner_.is_given_dst()
                                                            ? std::optional(scales_poison ^ flip)
                                                            : std::nullopt);
  }
}

void ArrayHarness::read_records(const Arrays& arrays, u64 at, const Calls& calls, int run,
                                std::vector<u32>& records) const {
  const auto record_size = static_cast<size_t>(record_words(contract_));
  const auto lanes = static_cast<u64>(contract_.lane_count);
  records.resize(calls.size() * runs_per_call * record_size);
  const auto record_of = [&](size_t call) {
    return &records[(call * runs_per_call + run) * record_size];
  };
  const auto lanes_in = [&](size_t call) {
    return std::min(lanes, arrays.shape.length() - (at + call) * lanes);
  };
  const auto read = [&](const PlacedArray& array, int call_bits, int first_word, auto is_wanted) {
    PackedCalls packed(array, at, calls.size(), call_bits);
    packed.download();
    for (size_t call = 0; call < calls.size(); ++call) {
      if (is_wanted(call))
        packed.get(call, call_bits * lanes_in(call) / lanes, record_of(call) + first_word);
    }
  };
  const auto always = [](size_t) { return true; };
  const int after = contract_.dst_words;

  for (size_t call = 0; call < calls.size(); ++call) {
    const u32* operands = calls.operands(call);
    std::copy_n(operands, operand_words(contract_), record_of(call) + after);
    // Lanes past the array's end are not the subject's to convert.
    for (auto lane = static_cast<int>(lanes_in(call)); lane < contract_.lane_count; ++lane) {
      write_field(record_of(call), contract_.lanes[lane].dst_at,
                  width(target(contract_.conversion)),
                  expected_lane(contract_, operands, lane).code);
    }
  }
  read(arrays.dst, rules_.dst_bits, 0, always);
  read(arrays.src, rules_.src_bits, after, always);
  if (arrays.src_after) {
    read(*arrays.src_after, rules_.src_bits, after, [&](size_t call) {
      return std::equal(calls.operands(call), calls.operands(call) + contract_.src_words,
                        record_of(call) + after);
    });
  }
  if (arrays.rbits)
    read(*arrays.rbits, 32 * contract_.random_words, after + contract_.src_words, always);
  if (block_ != nullptr) {
    // As a result, or as the source afterwards.
    const int word = blocks::element_words(*block_) + (block_->quantises ? 0 : after);
    const std::vector<std::byte> scales =
        ScaleMap(*block_, arrays.shape).read(arrays.block_scales.value(), at, calls.size());
    for (size_t call = 0; call < calls.size(); ++call)
      record_of(call)[word] = static_cast<u32>(scales[call]);
  }
  for (size_t call = 0; run == 0 && call < calls.size(); ++call) {
    std::copy_n(record_of(call), record_size, record_of(call) + record_size);
  }
}

ArrayOutcome ArrayHarness::try_calls(const Shape& shape, const Calls& calls) const {
  Arrays arrays = place(shape, calls.size() == 0 ? setting(contract_, 0)
                                                 : read_operands(contract_, calls.operands(0)));
  ArrayOutcome outcome;
  for (int number = 0; number < run_count(); ++number) {
    write_calls(arrays, 0, calls);
    run(arrays, number, outcome);
    read_records(arrays, 0, calls, number, outcome.records);
  }
  return outcome;
}

void ArrayHarness::judge(const Shape& shape, u64 at, const Calls& calls, size_t count,
                         const ArrayOutcome& outcome, Judgement& judgement) const {
  const std::string where = shape_text(shape, rules_);
  const size_t known_faults = judgement.faults.size();
  const size_t words = count * runs_per_call * static_cast<size_t>(record_words(contract_));
  spec_.judge(calls, 0, std::span(outcome.records).first(words), judgement);
  describe_new_findings(judgement, known_faults, [&](size_t call, const Finding& finding) {
    const u64 element =
        (at + call) * contract_.lane_count + (finding.lanes.empty() ? 0 : finding.lanes.front());
    return fmt::format("{}, element {}{}", where, element,
                       block_ != nullptr ? fmt::format(", in block {}", at + call) : "");
  });
  if (outcome.stray_runs != 0) {
    judgement.failures[FindingKind::overrun] +=
        spec_.array_plan().counts_each_run ? outcome.stray_runs : 1;
    judgement.add_once(
        {.kind = FindingKind::overrun, .message = where + ": " + outcome.stray_write});
  }
  if (!outcome.padding_fault.empty()) {
    judgement.add_once(
        {.kind = FindingKind::padding, .message = where + ": " + outcome.padding_fault});
  }
}

}  // namespace convcheck
