#include "judge/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/values.hpp"

namespace convcheck {
namespace {

constexpr u64 findings_of_a_kind = 4;

std::string word_text(u32 word) { return fmt::format("0x{:08x}", word); }

std::vector<std::string> source_texts(const Contract& contract, const u32* operands) {
  std::vector<std::string> texts;
  texts.reserve(static_cast<size_t>(contract.lane_count));
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    texts.push_back(pattern_text(contract.conversion.from, source_lane(contract, operands, lane)));
  }
  return texts;
}

Finding value_finding(const Contract& contract, const u32* operands, const u32* dst,
                      const u32* dst_over_other_poison) {
  Finding finding = finding_for(FindingKind::value, contract, operands);
  const Format& to = target(contract.conversion);
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const Expected<u64> expected = expected_lane(contract, operands, lane);
    const u64 got = result_lane(contract, dst, lane);
    const bool right = accepts(contract, expected, got);
    finding.want.push_back(pattern_text(to, right ? got : expected.code));
    finding.got.push_back(pattern_text(to, got));
    if (right) continue;
    finding.lanes.push_back(lane);
    if (got != result_lane(contract, dst_over_other_poison, lane)) {
      finding.message =
          "two runs gave different results: dst is not wholly written, or is read first";
    }
  }
  return finding;
}

int end_of_sources(const Contract& contract) {
  const std::span lanes(contract.lanes, static_cast<size_t>(contract.lane_count));
  return std::ranges::max(lanes, {}, &Lane::src_at).src_at + width(contract.conversion.from);
}

Finding clobber_finding(const Contract& contract, const u32* operands, const u32* after) {
  Finding finding = finding_for(FindingKind::clobber, contract, operands);
  finding.want = finding.in;
  finding.got = source_texts(contract, after);
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    if (source_lane(contract, operands, lane) != source_lane(contract, after, lane)) {
      finding.lanes.push_back(lane);
    }
  }
  const auto word =
      std::mismatch(operands, operands + operand_words(contract), after).first - operands;
  // In an array, the rest of a narrow call's word belongs to other calls.
  const u32 flipped = operands[word] ^ after[word];
  const int bits = end_of_sources(contract);
  finding.message =
      word == 0 && bits < 32 && flipped >> bits == 0
          ? fmt::format("the call left its {} bits of src with {:#0{}x} flipped", bits, flipped,
                        2 + (bits + 3) / 4)
          : fmt::format("the call left {} with {} flipped",
                        operand_name(contract, static_cast<int>(word)), word_text(flipped));
  return finding;
}

void note_changes(std::span<const u32> before, const u32* after, Judgement& judgement) {
  judgement.changes.resize(before.size());
  for (size_t i = 0; i < before.size(); ++i) {
    WordChanges& word = judgement.changes[i];
    word.ever_flipped |= before[i] ^ after[i];
    word.ever_kept |= ~(before[i] ^ after[i]);
    word.ever_left_one |= after[i];
    word.ever_left_zero |= ~after[i];
  }
}

void judge_values(const Calls& calls, size_t call, const u32* first_run, const u32* second_run,
                  Judgement& judgement) {
  const Contract& contract = calls.contract();
  const u32* operands = calls.operands(call);
  const u32* wrong_run = nullptr;
  for (int lane = 0; lane < contract.lane_count; ++lane) {
    const Expected<u64> expected = expected_lane(contract, operands, lane);
    const u64 got = result_lane(contract, first_run, lane);
    const u64 again = result_lane(contract, second_run, lane);
    if (expected.demand != Demand::nothing) ++judgement.judged;
    if (got == expected.code && again == got && is_determined(contract, expected)) continue;
    const u64 in = source_lane(contract, operands, lane);
    judgement.digest += digest_term(in, lane, got);
    if (!accepts(contract, expected, got)) {
      judgement.wrong_results += digest_term(in, lane, got);
      wrong_run = first_run;
    }
    if (again != got && !accepts(contract, expected, again)) {
      judgement.wrong_results += digest_term(in, lane, again);
      if (wrong_run == nullptr) wrong_run = second_run;
    }
  }
  if (wrong_run == nullptr) return;
  judgement.add_fault(call, FindingKind::value);
  if (judgement.failures[FindingKind::value] > findings_of_a_kind) return;
  const u32* other_run = wrong_run == first_run ? second_run : first_run;
  judgement.describe_fault(value_finding(contract, operands, wrong_run, other_run));
}

}  // namespace

u64 source_lane(const Contract& contract, const u32* operands, int lane) {
  return read_field(operands, contract.lanes[lane].src_at, width(contract.conversion.from));
}

u64 result_lane(const Contract& contract, const u32* dst, int lane) {
  return read_field(dst, contract.lanes[lane].dst_at, width(target(contract.conversion)));
}

Expected<u64> expected_lane(const Contract& contract, const u32* operands, int lane) {
  return expect(contract, lane, source_lane(contract, operands, lane),
                random_word(contract, operands, lane), read_operands(contract, operands));
}

std::string operand_name(const Contract& contract, int word) {
  if (word < contract.src_words) return fmt::format("word {} of src", word);
  if (word < scale_word(contract))
    return fmt::format("word {} of rbits", word - contract.src_words);
  return word < zero_point_word(contract) ? "scale" : "zero_point";
}

Finding finding_for(FindingKind kind, const Contract& contract, const u32* operands) {
  Finding finding{.kind = kind, .in = source_texts(contract, operands)};
  for (int i = contract.src_words; i < scale_word(contract); ++i) {
    finding.rbits.push_back(word_text(operands[i]));
  }
  const Operands given = read_operands(contract, operands);
  if (has_scale(contract)) finding.scale = word_text(given.scale);
  if (contract.adjustment.has_zero_point) finding.zero_point = std::to_string(given.zero_point);
  return finding;
}

void judge_result(const Calls& calls, size_t call, const u32* dst, Judgement& judgement) {
  judge_values(calls, call, dst, dst, judgement);
  ++judgement.inputs;
}

void judge_side_effects(const Calls& calls, size_t call, const u32* first_run,
                        Judgement& judgement) {
  const Contract& contract = calls.contract();
  const u32* operands = calls.operands(call);
  const auto record_size = static_cast<size_t>(record_words(contract));
  const u32* second_run = first_run + record_size;
  const u32* changed = nullptr;
  for (const u32* after : {second_run + contract.dst_words, first_run + contract.dst_words}) {
    for (int i = 0; i < operand_words(contract); ++i) {
      if (after[i] != operands[i]) changed = after;
    }
  }
  if (changed != nullptr) {
    note_changes(calls.words(call, 1), changed, judgement);
    judgement.add_fault(call, FindingKind::clobber);
    if (judgement.failures[FindingKind::clobber] == 1)
      judgement.describe_fault(clobber_finding(contract, operands, changed));
  }
  if ((first_run[record_size - 1] | second_run[record_size - 1]) == 0) return;
  judgement.add_fault(call, FindingKind::overrun);
  if (judgement.failures[FindingKind::overrun] != 1) return;
  Finding finding = finding_for(FindingKind::overrun, contract, operands);
  finding.message = fmt::format("the call wrote outside its arrays: src has {} bytes, and dst {}",
                                4 * contract.src_words, 4 * contract.dst_words);
  judgement.describe_fault(std::move(finding));
}

void judge(const Calls& calls, size_t first, std::span<const u32> records, Judgement& judgement) {
  const Contract& contract = calls.contract();
  const auto record_size = static_cast<size_t>(record_words(contract));
  const size_t count = records.size() / record_size / runs_per_call;
  for (size_t call = 0; call < count; ++call) {
    const u32* first_run = &records[call * runs_per_call * record_size];
    judge_values(calls, first + call, first_run, first_run + record_size, judgement);
    judge_side_effects(calls, first + call, first_run, judgement);
  }
  judgement.inputs += count;
}

std::optional<size_t> first_disputed_call(const Calls& calls, size_t first,
                                          std::span<const u32> audit) {
  const Contract& contract = calls.contract();
  const size_t count = audit.size() / audit_words;
  for (size_t call = 0; call < count; ++call) {
    const u32* operands = calls.operands(first + call);
    std::array<u32, audit_words> ours{};
    write_audit(expected_lane(contract, operands, audited_lane(contract, operands)), ours.data());
    if (!std::ranges::equal(ours, audit.subspan(call * audit_words, audit_words)))
      return first + call;
  }
  return std::nullopt;
}

}  // namespace convcheck
