#include "arrays/trials.hpp"

#include <fmt/core.h>

#include <bit>

#include "arrays/periodic.hpp"
#include "inputs/kinds.hpp"
#include "support/file_lock.hpp"

namespace convcheck {
namespace {

constexpr u64 long_length = 1 << 12;
// Past 2^31 by whole blocks and by a tail.
constexpr u64 huge_length = (1ULL << 31) + (1 << 16);

}  // namespace

template <class Action>
void ArrayTrials::attempt(const Shape& shape, const std::string& help, Action action) {
  const size_t findings = judgement_.findings.size();
  try {
    action();
    if (findings == 0 && !judgement_.findings.empty() && !help.empty())
      judgement_.findings.front().message += "; " + help;
  } catch (const SubjectFault& fault) {
    std::string message = shape_text(shape, array_rules(case_.subject)) + ": " + fault.what();
    if (!help.empty()) message += (message.ends_with('\n') ? "help: " : "\nhelp: ") + help;
    if (fault.process == ProcessState::damaged) throw SubjectFault(fault.kind, message);
    judgement_.add_once({.kind = fault.kind, .message = message});
  }
  if (judgement_.findings.size() != findings) right_.report();
}

// `calls` are repeated until they fill the shape.
void ArrayTrials::try_calls(const Shape& shape, const Calls& calls, const std::string& help) {
  attempt(shape, help, [&] {
    const Calls all = calls.cycled(harness_.calls_in(shape));
    harness_.judge(shape, 0, all, all.size(), harness_.try_calls(shape, all), judgement_);
  });
}

Calls ArrayTrials::like_pool(const Calls& calls) const {
  return calls.with_operands_of(inputs_.pool.operands(0));
}

void ArrayTrials::try_shapes() {
  // Each shape takes other calls, so that a result left over from the last is not right again.
  size_t shapes = 0;
  size_t drawn = 0;
  for (const Shape& shape : trial_shapes(case_, inputs_.long_length)) {
    std::vector<size_t> indices(harness_.calls_in(shape));
    for (size_t& index : indices) index = inputs_.pick(shapes, drawn++);
    try_calls(shape, inputs_.pool.picked(indices), shape_help(shape, case_));
    ++shapes;
  }
  const Shape short_shape = plain_shape(case_, 63);
  for (size_t call = 0; call < inputs_.tails.size(); ++call)
    try_calls(short_shape, inputs_.tails.cycled(1, call), shape_help(short_shape, case_));

  if (array_rules(case_.subject).large == 0) return;
  const Shape shape = large_shape(case_);
  attempt(shape, "",
          [&] { check_periodic(harness_, shape, inputs_.pool, LongArray::asked, judgement_); });
}

void ArrayTrials::try_uniform_arrays() {
  Calls all = inputs_.pool;
  for (const Calls* more : {&right_.classes, &right_.patterns}) all.add_all(like_pool(*more));
  // No longer than the directed calls' arrays, where another fault of length would have shown.
  const size_t most = harness_.spec().array_plan().most_calls;
  const auto lanes = static_cast<u64>(case_.contract.lane_count);
  const Shape shape = plain_shape(
      case_, larger(std::min(std::bit_ceil(inputs_.pool.size()), most) * lanes, long_length));
  for (const auto& [name, calls] : calls_by_kind(all)) {
    for (size_t first = 0; first < calls.size(); first += harness_.calls_in(shape)) {
      try_calls(shape, calls.cycled(harness_.calls_in(shape), first),
                fmt::format("every element was {}; in a mixed array it is right", name));
    }
  }
  for (const Calls* calls : {&right_.specials, &right_.classes}) {
    // A sample of the classes is enough here, since each of them fills a tail.
    const size_t stride = calls == &right_.classes ? 16 : 1;
    for (size_t call = 0; call < calls->size(); call += stride) {
      try_calls(plain_shape(case_, long_length), calls->cycled(1, call),
                "all elements were equal; in a mixed array it is right");
    }
  }
}

void ArrayTrials::try_classes_in_every_warp() {
  // An odd number of calls comes round to another place in a block each time.
  Calls calls = right_.classes;
  calls.add_all(right_.specials);
  if (calls.size() == 0) return;
  const u64 length = harness_.spec().array_plan().most_calls * case_.contract.lane_count;
  try_calls(plain_shape(case_, length), calls.cycled(calls.size() | 1),
            "it is right at another place");
}

void ArrayTrials::try_classes_in_tails() {
  const Shape shape = tail_shape(case_);
  // As many calls as the shortest tail holds.
  const size_t together =
      larger<size_t>(array_rules(case_.subject).multiple_of / case_.contract.lane_count, 1);
  for (const Calls* calls : {&right_.classes, &right_.specials}) {
    for (size_t call = 0; call < calls->size(); call += together)
      try_calls(shape, calls->cycled(together, call), "it is right in a long array");
  }
}

void ArrayTrials::try_ragged_arrays() {
  const Shape shape = ragged_shape(case_, harness_.device().traits().long_array_elements);
  for (const Calls& calls : {inputs_.pool, calls_in_range(inputs_.pool)}) {
    if (calls.size() == 0) continue;
    attempt(shape, "it is right in a shorter array",
            [&] { check_periodic(harness_, shape, calls, LongArray::unasked, judgement_); });
  }
}

void ArrayTrials::try_huge_array(const std::filesystem::path& lock_file) {
  const ArrayRules& rules = array_rules(case_.subject);
  const Shape shape = ragged_shape(case_, huge_length);
  if (rules.large > huge_length || rules.never_large || !harness_.runner().takes_huge_array(shape))
    return;
  const FileLock turn(lock_file);
  free_array_buffers();
  constexpr size_t spare_bytes = 1 << 28;
  if (const size_t bytes = harness_.bytes_in(shape) + spare_bytes;
      bytes > harness_.device().free_bytes()) {
    judgement_.remark =
        fmt::format("it was not tried past 2^31 elements, which takes {} GiB of free memory",
                    (bytes >> 30) + 1);
    return;
  }
  attempt(shape, R"(if the kernel need not take so many, say so with "large": false)",
          [&] { check_periodic(harness_, shape, inputs_.pool, LongArray::unasked, judgement_); });
  free_array_buffers();
}

void ArrayTrials::try_fences() {
  constexpr size_t most_bytes = 1 << 16;
  const ArrayRules& rules = array_rules(case_.subject);
  const size_t align = least_alignment(rules, rules.src_bits, case_.contract.conversion.from);
  for (const Fence fence : {Fence::after, Fence::before}) {
    for (const Shape& shape : fenced_shapes(case_)) {
      Arrays arrays =
          harness_.place(shape, read_operands(case_.contract, inputs_.pool.operands(0)));
      if (arrays.src.size() > most_bytes || (arrays.rbits && arrays.rbits->size() > most_bytes))
        continue;
      harness_.write_calls(arrays, 0, inputs_.pool.cycled(harness_.calls_in(shape)));
      arrays.fence = fence;
      arrays.fence_align = align;
      attempt(shape, "", [&] {
        try {
          harness_.runner().run(arrays);
        } catch (const DeviceError&) {
          throw;
        } catch (const std::runtime_error& error) {
          const auto* fault = dynamic_cast<const SubjectFault*>(&error);
          if (fault != nullptr && fault->process == ProcessState::sound) throw;
          throw SubjectFault(
              FindingKind::overread,
              fence == Fence::before
                  ? fmt::format("it reads before the start of an input: {}", error.what())
                  : fmt::format("it reads past the end of an input, rounded up to {} bytes: {}\n"
                                "help: if its arrays are padded further, say so with \"align\"",
                                align, error.what()));
        }
      });
    }
  }
}

}  // namespace convcheck
