#include "arrays/trials.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "inputs/constants.hpp"

namespace convcheck {
namespace {

constexpr size_t least_plain_calls = 1 << 10;
constexpr size_t most_plain_calls = 1 << 18;
// Every vector of up to 32 elements leaves a tail of it, and so does each narrower one after that.
constexpr u64 length_with_every_tail = 63;
// A large array repeats this many calls. It has an odd factor, so an index that wraps shows.
constexpr size_t large_period = size_t{8} * 131071;

// `count` calls, from `first` on and round again.
Calls cycled(const Calls& calls, size_t first, size_t period, size_t count) {
  Calls copies(calls.contract());
  for (size_t i = 0; i < count; ++i)
    copies.add_copy(calls.operands((first + i % period) % calls.size()));
  return copies;
}

Calls picked(const Calls& calls, std::span<const size_t> indices) {
  Calls some(calls.contract());
  for (const size_t index : indices) some.add_copy(calls.operands(index));
  return some;
}

// A whole array has one scale and one zero point, so calls run in groups.
using OperandGroups = std::map<std::pair<u32, int>, std::vector<size_t>>;

OperandGroups by_operands(const Calls& calls) {
  OperandGroups groups;
  for (size_t call = 0; call < calls.size(); ++call) {
    const Operands operands = read_operands(calls.contract(), calls.operands(call));
    groups[{operands.scale, operands.zero_point}].push_back(call);
  }
  return groups;
}

std::span<const u32> records_of(const Contract& contract, const Aftereffects& effects,
                                size_t call) {
  const size_t size = runs_per_call * static_cast<size_t>(record_words(contract));
  return std::span(effects.records).subspan(call * size, size);
}

// What came of one plain array. It starts with the calls that `indices` name, and the rest is
// padding.
struct PlainRun {
  Shape shape;
  std::span<const size_t> indices;
  Calls calls;
  Aftereffects effects;
};

// There are few lengths, since some frameworks compile for each.
template <class Use>
void in_plain_arrays(const Case& subject_case, const Workbench& bench, const Calls& calls,
                     const OperandGroups& groups, Use use) {
  for (const auto& [operands, group] : groups) {
    for (size_t first = 0; first < group.size(); first += most_plain_calls) {
      const size_t count = std::min(group.size() - first, most_plain_calls);
      const auto indices = std::span(group).subspan(first, count);
      const Shape shape =
          plain_shape(subject_case, std::bit_ceil(std::max(count, least_plain_calls)) *
                                        calls.contract().lane_count);
      PlainRun run{shape, indices, cycled(picked(calls, indices), 0, count, bench.calls_in(shape))};
      run.effects = bench.try_calls(shape, run.calls);
      use(run);
    }
  }
}

// Those of the calls that come out right, shuffled, and under one setting of the operands.
Calls sound_calls(const Case& subject_case, const Workbench& bench, const Calls& calls) {
  OperandGroups groups = by_operands(calls);
  // These change nothing, so they would not show a tail that forgets its operands.
  if (groups.size() > 1) groups.erase({Operands{}.scale, Operands{}.zero_point});
  const auto largest =
      std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  std::vector<size_t> sound;
  in_plain_arrays(subject_case, bench, calls, {*largest}, [&](const PlainRun& run) {
    Judgement seen;
    for (size_t call = 0; call < run.indices.size(); ++call) {
      const u64 faults = seen.mismatches + seen.clobbers;
      judge(run.calls, call, records_of(calls.contract(), run.effects, call), seen);
      if (seen.mismatches + seen.clobbers == faults) sound.push_back(run.indices[call]);
    }
  });
  for (size_t i = 1; i < sound.size(); ++i) std::swap(sound[i], sound[mix(i) % (i + 1)]);
  return picked(calls, sound);
}

class ShapeTrials {
 public:
  ShapeTrials(const Case& subject_case, const Workbench& bench)
      : case_(subject_case), bench_(bench) {}

  // Each shape takes other calls, so that a result left over from the last is not right again.
  void try_shapes(const Calls& pool) {
    const u64 long_length =
        std::clamp<u64>(pool.size(), 1 << 12, most_plain_calls) * case_.contract.lane_count;
    size_t first = 0;
    for (const Shape& shape : trial_shapes(case_, long_length)) {
      const size_t count = bench_.calls_in(shape);
      try_shape(shape, cycled(pool, first, pool.size(), count));
      first += count + 1;
    }
  }

  // Heads and tails have code of their own, and only a few elements of each array meet it.
  void try_in_tails(const Calls& specials) {
    const Shape shape = plain_shape(case_, length_with_every_tail);
    for (size_t call = 0; call < specials.size(); ++call)
      try_shape(shape, cycled(specials, call, 1, bench_.calls_in(shape)));
  }

  void try_large(const Calls& pool) {
    Shape shape = plain_shape(case_, case_.subject.array.rules.large);
    if (case_.subject.array.rules.has_rows) {
      constexpr u64 rows = (1 << 15) + 1;
      const u64 unit = std::lcm<u64>(case_.subject.array.rules.multiple_of, 1024);
      shape = {(shape.length() / rows / unit + 1) * unit, rows};
    }
    naming_faults(shape, [&] { run_large(shape, pool); });
  }

  Judgement take() { return std::move(judgement_); }

 private:
  // A fault that leaves the process sound is one more finding, and the other shapes still run.
  template <class Action>
  void naming_faults(const Shape& shape, Action action) {
    try {
      action();
    } catch (const SubjectFault& fault) {
      std::string message = shape_text(shape, case_.subject.array.rules) + ": " + fault.what();
      if (!message.ends_with('\n')) message += '\n';
      message += "help: " + shape_help(shape, case_);
      if (fault.aftermath == Aftermath::ruined) throw SubjectFault(fault.kind, message);
      if (std::ranges::count(judgement_.findings, fault.kind, &Finding::kind) == 0) {
        judgement_.findings.push_back({.kind = fault.kind, .message = message});
      }
    }
  }

  void try_shape(const Shape& shape, const Calls& calls) {
    naming_faults(shape, [&] {
      const bool was_sound = judgement_.findings.empty();
      judge_in_place(case_, shape, 0, calls, calls.size(), bench_.try_calls(shape, calls),
                     judgement_);
      if (was_sound && !judgement_.findings.empty()) {
        judgement_.findings.front().message += "; " + shape_help(shape, case_);
      }
    });
  }

  // A period that equals the last one judged needs no judging.
  void run_large(const Shape& shape, const Calls& pool) {
    const u64 total = bench_.calls_in(shape);
    const Calls whole = cycled(pool, 0, pool.size(), large_period);
    const Calls rest = cycled(pool, 0, pool.size(), total % large_period);
    const auto calls_at = [&](u64 at) -> const Calls& {
      return total - at < large_period ? rest : whole;
    };
    Arrays arrays = bench_.place(shape, read_operands(case_.contract, pool.operands(0)));
    bench_.write_calls(arrays, 0, calls_at(0));
    const auto inputs = {&arrays.src, arrays.rbits ? &*arrays.rbits : nullptr};
    for (const PlacedArray* array : inputs) {
      if (array != nullptr) array->repeat(period_bytes(arrays, array));
    }
    Aftereffects effects{.stray_write = bench_.run(arrays, 0)};
    std::string judged;
    std::string current;
    const size_t findings_before = judgement_.findings.size();
    for (u64 at = 0; at < total && judgement_.findings.size() == findings_before;
         at += large_period) {
      read_period(arrays, at / large_period, current);
      if (current == judged) continue;
      bench_.read_records(arrays, at, calls_at(at), 0, effects.records);
      judge_in_place(case_, shape, at, calls_at(at), calls_at(at).size(), effects, judgement_);
      judged = current;
    }
  }

  size_t period_bytes(const Arrays& arrays, const PlacedArray* array) const {
    const ArrayRules& rules = case_.subject.array.rules;
    const bool is_rbits = arrays.rbits && array == &*arrays.rbits;
    return large_period / 8 *
           (array == &arrays.dst ? rules.dst_bits
            : is_rbits           ? 32 * case_.contract.random_words
                                 : rules.src_bits);
  }

  void read_period(const Arrays& arrays, u64 number, std::string& bytes) const {
    size_t filled = 0;
    for (const PlacedArray* array :
         {&arrays.dst, &arrays.src, arrays.rbits ? &*arrays.rbits : nullptr,
          arrays.src_after ? &*arrays.src_after : nullptr}) {
      if (array == nullptr) continue;
      const size_t period = period_bytes(arrays, array);
      const size_t size = std::min<size_t>(period, array->size() - number * period);
      bytes.resize(std::max(bytes.size(), filled + size));
      array->download(number * period,
                      std::as_writable_bytes(std::span(bytes).subspan(filled, size)));
      filled += size;
    }
    bytes.resize(filled);
  }

  const Case& case_;
  const Workbench& bench_;
  Judgement judgement_;
};

}  // namespace

void judge_in_place(const Case& subject_case, const Shape& shape, u64 at, const Calls& calls,
                    size_t count, const Aftereffects& effects, Judgement& judgement) {
  const Contract& contract = subject_case.contract;
  const std::string where = shape_text(shape, subject_case.subject.array.rules);
  for (size_t call = 0; call < count; ++call) {
    size_t known = judgement.findings.size();
    judge(calls, call, records_of(contract, effects, call), judgement);
    for (; known < judgement.findings.size(); ++known) {
      Finding& finding = judgement.findings[known];
      const u64 element =
          (at + call) * contract.lane_count + (finding.lanes.empty() ? 0 : finding.lanes.front());
      finding.message = fmt::format("{}, element {}{}{}", where, element,
                                    finding.message.empty() ? "" : ": ", finding.message);
    }
  }
  if (!effects.stray_write.empty() && judgement.overruns++ == 0) {
    judgement.findings.push_back(
        {.kind = FindingKind::overrun, .message = where + ": " + effects.stray_write});
  }
}

Judgement check_in_arrays(const Case& subject_case, const Workbench& bench, const Calls& calls) {
  Judgement judgement;
  in_plain_arrays(subject_case, bench, calls, by_operands(calls), [&](const PlainRun& run) {
    judge_in_place(subject_case, run.shape, 0, run.calls, run.indices.size(), run.effects,
                   judgement);
  });
  return judgement;
}

std::vector<u32> results_in_arrays(const Case& subject_case, const Workbench& bench,
                                   const Calls& calls) {
  const auto dst_words = static_cast<size_t>(calls.contract().dst_words);
  std::vector<u32> results(calls.size() * dst_words);
  in_plain_arrays(subject_case, bench, calls, by_operands(calls), [&](const PlainRun& run) {
    for (size_t call = 0; call < run.indices.size(); ++call) {
      std::ranges::copy(records_of(calls.contract(), run.effects, call).first(dst_words),
                        &results[run.indices[call] * dst_words]);
    }
  });
  return results;
}

std::vector<u32> results_in_tails(const Case& subject_case, const Workbench& bench,
                                  const Calls& calls) {
  const Contract& contract = calls.contract();
  const Shape shape = plain_shape(subject_case, contract.lane_count);
  const size_t last = shape.rows * shape.cols / contract.lane_count - 1;
  std::vector<u32> results;
  for (size_t call = 0; call < calls.size(); ++call) {
    const Aftereffects effects =
        bench.try_calls(shape, cycled(calls, call, 1, bench.calls_in(shape)));
    std::ranges::copy(records_of(contract, effects, last).first(contract.dst_words),
                      std::back_inserter(results));
  }
  return results;
}

Judgement check_shapes(const Case& subject_case, const Workbench& bench, const Calls& calls) {
  const Calls pool = sound_calls(subject_case, bench, calls);
  if (pool.size() == 0) return {};  // The row has failed already.
  ShapeTrials trials(subject_case, bench);
  trials.try_shapes(pool);
  trials.try_in_tails(sound_calls(subject_case, bench, constant_calls(subject_case)));
  if (subject_case.subject.array.rules.large != 0) trials.try_large(pool);
  return trials.take();
}

}  // namespace convcheck
