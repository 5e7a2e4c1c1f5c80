#include <bit>

#include "blocks/subject.hpp"
#include "build/module_source.hpp"

namespace convcheck::blocks {
namespace {

class BodySubject : public BlockSubject {
 public:
  BodySubject(const Case& subject_case, const Station& station)
      : case_(subject_case), station_(station) {}

  void check(const Calls& calls, Judgement& judgement, Evidence& evidence) override {
    constexpr size_t at_once = 1 << 14;
    for (size_t first = 0; first < calls.size(); first += at_once) {
      judge_blocks(case_.block.value(), calls, first,
                   apply(calls, first, smaller(at_once, calls.size() - first)), judgement,
                   &evidence);
    }
  }

  Tally sweep(Stretch& stretch, Judgement& /*judgement*/) override {
    return launch_stretch(station_, entry_name(Entry::sweep, station_.number), stretch);
  }

  std::vector<u32> records_of(const Calls& block, u32 /*at*/) override {
    return apply(block, 0, 1);
  }

 private:
  std::vector<u32> apply(const Calls& calls, size_t first, size_t count) {
    std::vector<u32> records(count * runs_per_call *
                             static_cast<size_t>(record_words(case_.contract)));
    station_.module.launch({entry_name(Entry::apply, station_.number), static_cast<u32>(count),
                            calls.words(first, count), records,
                            guarded_words(case_.contract.dst_words)});
    return records;
  }

  const Case& case_;
  Station station_;
};

}  // namespace

std::unique_ptr<BlockSubject> body_subject(const Case& subject_case, const Station& station) {
  return std::make_unique<BodySubject>(subject_case, station);
}

Tally launch_stretch(const Station& station, const std::string& entry, const Stretch& stretch) {
  constexpr u32 most_threads = 1 << 20;
  const auto in = std::bit_cast<std::array<u32, sizeof(Stretch) / sizeof(u32)>>(stretch);
  std::array<u32, sizeof(Tally) / sizeof(u32)> out{};
  station.module.launch({.entry = entry,
                         .count = smaller(stretch.end - stretch.first, most_threads),
                         .in = in,
                         .out = out,
                         .is_sweep = true});
  return std::bit_cast<Tally>(out);
}

}  // namespace convcheck::blocks
