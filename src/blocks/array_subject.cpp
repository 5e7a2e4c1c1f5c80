#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "arrays/workbench.hpp"
#include "blocks/subject.hpp"
#include "build/module_source.hpp"

namespace convcheck::blocks {
namespace {

constexpr std::uint8_t scales_poison = 0x6d;
constexpr size_t directed_at_once = 1 << 15;

constexpr u64 whole_multiple(u64 count, u64 unit) { return (count + unit - 1) / unit * unit; }

// The array of scales that goes with some rows of blocks.
struct ScaleMap {
  ScaleLayout layout;
  u32 rows;
  u32 row_blocks;

  u32 blocks() const { return rows * row_blocks; }
  size_t bytes() const {
    if (layout == ScaleLayout::row_major) return blocks();
    return whole_multiple(rows, tile_rows) * whole_multiple(row_blocks, tile_columns);
  }
  size_t place(u32 block) const {
    return scale_place(layout, row_blocks, block / row_blocks, block % row_blocks);
  }
};

class SubjectWithScales : public BlockSubject {
 public:
  SubjectWithScales(const Case& subject_case, const Station& station)
      : case_(subject_case),
        rule_(subject_case.block.value()),
        size_(static_cast<u64>(rule_.format.size)),
        scale_word_(static_cast<size_t>(element_words(rule_))),
        station_(station),
        bench_(subject_case, station.module, *station.runner) {}

  void check(const Calls& calls, Judgement& judgement, Evidence& evidence) override {
    for (size_t first = 0; first < calls.size(); first += directed_at_once) {
      const size_t count = smaller(directed_at_once, calls.size() - first);
      const Shape shape = plain_shape(case_, std::bit_ceil(count) * size_);
      Calls laid(case_.contract);
      for (size_t at = 0; at < shape.length() / size_; ++at)
        laid.add_copy(calls.operands(first + at % count));
      std::vector<u32> records =
          try_blocks(shape, laid, tensor_scale_of(rule_, calls.operands(0)), judgement);
      records.resize(count * block_records());
      judge_blocks(rule_, calls, first, records, judgement, &evidence);
    }
  }

  void check_shapes(const Evidence& evidence, Judgement& judgement) override {
    const u32 tensor_scale = tensor_scale_of(rule_, evidence.trials.back().operands);
    std::vector<const u32*> right;
    for (const Trial& trial : evidence.trials) {
      if (!trial.is_wrong && tensor_scale_of(rule_, trial.operands) == tensor_scale)
        right.push_back(trial.operands);
    }
    if (right.empty()) return;
    u64 draws = 0;
    for (const Shape& shape : shapes()) {
      Calls laid(case_.contract);
      for (size_t at = 0; at < shape.length() / size_; ++at)
        laid.add_copy(right[mix(++draws) % right.size()]);
      const std::vector<u32> records = try_blocks(shape, laid, tensor_scale, judgement);
      for (size_t at = 0; at < laid.size(); ++at) {
        const size_t known = judgement.findings.size();
        judge_blocks(rule_, laid, at,
                     std::span(records).subspan(at * block_records(), block_records()), judgement);
        for (Finding& finding : std::span(judgement.findings).subspan(known)) {
          finding.message += fmt::format("; block {} at {}", at, shape_name(shape));
        }
      }
    }
  }

  Tally sweep(Stretch& stretch, Judgement& judgement) override {
    const u64 at_once = station_.on_gpu ? 1 << 21 : 1 << 16;
    place(plain_shape(case_, at_once * size_), stretch.tensor_scale);
    Arrays& arrays = arrays_.value();
    stretch.row_blocks = map_.row_blocks;
    stretch.src = arrays.src.address();
    stretch.dst = arrays.dst.address();
    stretch.scales = reinterpret_cast<unsigned char*>(scales().address());
    const u32 end = smaller(stretch.end, stretch.first + map_.blocks());
    stretch.end = stretch.first + map_.blocks();
    if (!rule_.quantises) scales().poison(0, true);
    launch_stretch(station_, entry_name(Entry::fill, station_.number), stretch);
    run(static_cast<int>(stretches_++ % runs_per_call), judgement);
    stretch.end = end;
    return launch_stretch(station_, entry_name(Entry::sweep, station_.number), stretch);
  }

  // A fault may depend on the block's place, so the block is read where it lies.
  std::vector<u32> records_of(const Calls& block, u32 at) override {
    std::vector<u32> records(block_records());
    bench_.read_records(arrays_.value(), at, block, 0, records);
    std::byte scale{};
    scales().download(map_.place(at), {&scale, 1});
    write_scale(records.data(), 0, scale);
    return records;
  }

 private:
  size_t block_records() const {
    return runs_per_call * static_cast<size_t>(record_words(case_.contract));
  }
  PlacedArray& scales() { return arrays_.value().block_scales.value(); }
  std::string shape_name(const Shape& shape) const {
    return shape_text(shape, case_.subject.array.rules);
  }

  std::vector<Shape> shapes() const {
    const ArrayRules& rules = case_.subject.array.rules;
    std::vector<Shape> all = trial_shapes(case_, 1 << 16);
    std::erase_if(all, [&](const Shape& shape) { return shape.cols % size_ != 0; });
    if (rule_.layout != ScaleLayout::tiled) return all;
    // Elements may take half a byte, and every row is as well aligned as the first.
    const u64 unit = std::lcm(rules.multiple_of, larger<u64>(2 * rules.align, 1));
    for (const u64 rows : {tile_rows - 1, tile_rows, tile_rows + 1, 2 * tile_rows + 33}) {
      for (const u64 blocks : {1, 4, 5, 11}) {
        all.push_back({whole_multiple(larger(blocks * size_, rules.min_length), unit), rows});
      }
    }
    return all;
  }

  void place(const Shape& shape, u32 tensor_scale) {
    map_ = {rule_.layout, static_cast<u32>(shape.rows), static_cast<u32>(shape.cols / size_)};
    arrays_ = bench_.place(shape, {tensor_scale});
    arrays_->block_scales.emplace(station_.module, block_scales_slot,
                                  Extent{.row_bytes = map_.bytes()});
  }

  void run(int number, Judgement& judgement) {
    const auto poison = static_cast<std::uint8_t>(number == 0 ? scales_poison : ~scales_poison);
    scales().poison(poison, rule_.quantises);
    std::string stray = bench_.run(arrays_.value(), number);
    if (!stray.empty() && judgement.overruns++ == 0) {
      judgement.findings.push_back(
          {.kind = FindingKind::overrun,
           .message = fmt::format("{}; at {}", stray, shape_name(arrays_->shape))});
    }
    if (rule_.quantises && !rule_.free_padding && map_.bytes() != map_.blocks())
      check_padding(poison, judgement.findings);
  }

  std::vector<std::byte> stored_scales() {
    std::vector<std::byte> bytes(map_.bytes());
    scales().download(0, bytes);
    return bytes;
  }

  void check_padding(std::uint8_t poison, std::vector<Finding>& findings) {
    if (std::ranges::count(findings, FindingKind::padding, &Finding::kind) != 0) return;
    std::vector<std::byte> bytes = stored_scales();
    for (u32 block = 0; block < map_.blocks(); ++block) bytes[map_.place(block)] = {};
    const auto wrong =
        std::ranges::find_if(bytes, [](std::byte byte) { return byte != std::byte{}; });
    if (wrong == bytes.end()) return;
    const bool is_unwritten = station_.runner->is_given_dst() && *wrong == std::byte{poison};
    findings.push_back(
        {.kind = FindingKind::padding,
         .message = fmt::format("byte {} of the {} tiled scales is padding, and {}; at {}",
                                wrong - bytes.begin(), bytes.size(),
                                is_unwritten
                                    ? "was left unwritten"
                                    : fmt::format("is {:#04x}, not zero", static_cast<int>(*wrong)),
                                shape_name(arrays_.value().shape))});
  }

  // Into a block's record of this run and of the later ones: as a result, or as the source after.
  void write_scale(u32* records, int first_run, std::byte scale) const {
    const size_t word =
        scale_word_ + (rule_.quantises ? 0 : static_cast<size_t>(case_.contract.dst_words));
    for (auto run = static_cast<size_t>(first_run); run < runs_per_call; ++run) {
      records[run * block_records() / runs_per_call + word] = static_cast<u32>(scale);
    }
  }

  std::vector<u32> try_blocks(const Shape& shape, const Calls& blocks, u32 tensor_scale,
                              Judgement& judgement) {
    place(shape, tensor_scale);
    std::vector<u32> records(blocks.size() * block_records());
    for (int number = 0; number < bench_.run_count(); ++number) {
      bench_.write_calls(arrays_.value(), 0, blocks);
      if (!rule_.quantises) {
        std::vector<std::byte> given(map_.bytes());
        for (u32 at = 0; at < blocks.size(); ++at)
          given[map_.place(at)] = static_cast<std::byte>(blocks.operands(at)[scale_word_]);
        scales().upload(0, given);
      }
      run(number, judgement);
      bench_.read_records(arrays_.value(), 0, blocks, number, records);
      const std::vector<std::byte> stored = stored_scales();
      for (u32 at = 0; at < blocks.size(); ++at)
        write_scale(&records[at * block_records()], number, stored[map_.place(at)]);
    }
    return records;
  }

  const Case& case_;
  const BlockRule& rule_;
  u64 size_;
  size_t scale_word_;
  Station station_;
  Workbench bench_;
  std::optional<Arrays> arrays_;
  ScaleMap map_{};
  u64 stretches_ = 0;
};

}  // namespace

std::unique_ptr<BlockSubject> array_subject(const Case& subject_case, const Station& station) {
  return std::make_unique<SubjectWithScales>(subject_case, station);
}

}  // namespace convcheck::blocks
