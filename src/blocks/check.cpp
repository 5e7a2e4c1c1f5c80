#include "blocks/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "blocks/diagnosis.hpp"
#include "blocks/directed.hpp"
#include "build/module_source.hpp"

namespace convcheck::blocks {
namespace {

constexpr u32 blocks_on_a_gpu = 1 << 26;
// Enough for every 16-bit value under every scale, and nearly as many random blocks again.
constexpr u32 least_for_a_tensor_scale = 1 << 21;
static_assert(groups_of_every_value(formats::mxfp4) * scale_count(formats::mxfp4) <
                  least_for_a_tensor_scale &&
              groups_of_every_value(formats::nvfp4) * scale_count(formats::nvfp4) <
                  least_for_a_tensor_scale);

bool has_kind(const Judgement& judgement, FindingKind kind) {
  return std::ranges::count(judgement.findings, kind, &Finding::kind) != 0;
}

void blame_checker(Judgement& judgement, Finding finding) {
  if (!has_kind(judgement, FindingKind::checker)) judgement.findings.push_back(std::move(finding));
}

// The sweep's judge must agree with the CPU's on real results, and on the same with a bit flipped.
void audit_filter(const Case& subject_case, const Station& station, const Evidence& evidence,
                  Judgement& judgement) {
  constexpr size_t most_audited = 1 << 14;
  const BlockRule& rule = subject_case.block.value();
  const auto operands = static_cast<size_t>(operands_size(rule));
  const auto results = static_cast<size_t>(dst_size(rule));
  const size_t stride = (evidence.trials.size() / most_audited + 1) | 1;
  std::vector<u32> in;
  for (size_t at = 0; at < evidence.trials.size(); at += stride) {
    const Trial& trial = evidence.trials[at];
    in.insert(in.end(), trial.operands, trial.operands + operands);
    in.insert(in.end(), evidence.dst(trial), evidence.dst(trial) + results);
    const u64 random = mix(at);
    in[in.size() - 1 - (random >> 8) % results] ^= static_cast<u32>(random >> 5 & 1) << random % 32;
  }
  const size_t count = in.size() / (operands + results);
  std::vector<u32> out(count * verdict_words);
  station.module.launch(
      {entry_name(Entry::audit, station.number), static_cast<u32>(count), in, out});
  for (size_t at = 0; at < count; ++at) {
    const u32* words = &in[at * (operands + results)];
    const Verdict ours = judge_block(rule, words, words + operands);
    if (out[at * verdict_words] == ours.wrong_lanes &&
        (out[at * verdict_words + 1] != 0) == ours.wrong_scale)
      continue;
    Finding finding = finding_for(FindingKind::checker, subject_case.contract, words);
    finding.message = "the sweep's copy of the oracle disagrees with the CPU's";
    return blame_checker(judgement, std::move(finding));
  }
}

// The CPU must see for itself what the sweep saw at its first and last sighting.
void confirm(const Case& subject_case, BlockSubject& subject, const Stretch& stretch,
             const Sightings& sightings, FindingKind kind, Judgement& judgement) {
  if (sightings.count == 0) return;
  const BlockRule& rule = subject_case.block.value();
  const bool is_new = !has_kind(judgement, kind);
  for (const u64 index : std::set{~sightings.inverted_first, sightings.after_last - 1}) {
    std::vector<u32> words(static_cast<size_t>(operands_size(rule)));
    sweep_block(rule, stretch, static_cast<u32>(index), words.data());
    Calls block(subject_case.contract);
    block.add_copy(words.data());
    Judgement alone;
    judge_blocks(rule, block, 0, subject.records_of(block, static_cast<u32>(index) - stretch.first),
                 alone);
    const auto seen = std::ranges::find(alone.findings, kind, &Finding::kind);
    if (seen == alone.findings.end()) {
      Finding finding = finding_for(FindingKind::checker, subject_case.contract, words.data());
      finding.message =
          fmt::format("the sweep saw a {} fault in this block, which the CPU did not", word(kind));
      return blame_checker(judgement, std::move(finding));
    }
    if (is_new) judgement.findings.push_back(*seen);
  }
}

void sweep_blocks(const Case& subject_case, bool on_gpu, BlockSubject& subject,
                  Judgement& judgement) {
  const std::vector<u32> scales = tensor_scales(subject_case);
  const auto count = static_cast<u32>(scales.size());
  const u32 share =
      larger(on_gpu ? (blocks_on_a_gpu + count - 1) / count : 0, least_for_a_tensor_scale);
  for (const u32 tensor_scale : scales) {
    Stretch stretch = stretch_under(subject_case.block.value(), tensor_scale);
    for (; stretch.first < share; stretch.first = stretch.end) {
      stretch.end = share;
      const Tally tally = subject.sweep(stretch, judgement);
      confirm(subject_case, subject, stretch, tally.mismatches, FindingKind::value, judgement);
      confirm(subject_case, subject, stretch, tally.clobbers, FindingKind::clobber, judgement);
      confirm(subject_case, subject, stretch, tally.overruns, FindingKind::overrun, judgement);
      if (const u32 due = stretch.end - stretch.first; tally.calls != due) {
        blame_checker(judgement, {.kind = FindingKind::checker,
                                  .message = fmt::format("the sweep accounts for {} of {} blocks",
                                                         tally.calls, due)});
      }
      judgement.calls += tally.calls;
      judgement.mismatches += tally.mismatches.count;
      judgement.clobbers += tally.clobbers.count;
      judgement.overruns += tally.overruns.count;
      judgement.digest += tally.digest;
    }
  }
}

}  // namespace

double check_blocks(const Case& subject_case, InputLevel level, const Station& station, Row& row) {
  const BlockRule& rule = subject_case.block.value();
  const std::unique_ptr<BlockSubject> subject = station.runner != nullptr
                                                    ? array_subject(subject_case, station)
                                                    : body_subject(subject_case, station);
  const std::vector<Calls> batches = directed_blocks(subject_case, level);
  Judgement judgement;
  Evidence evidence;
  for (const Calls& batch : batches) subject->check(batch, judgement, evidence);
  if (judgement.judged == 0 && judgement.findings.empty()) {
    row.reason = Reason::no_inputs;
    row.message = "the case has no witness that can be judged; run it with --inputs quick";
    return 0;
  }
  if (level != InputLevel::witnesses) subject->check_shapes(evidence, judgement);

  std::chrono::duration<double> sweep_time{};
  if (level == InputLevel::exhaustive) {
    audit_filter(subject_case, station, evidence, judgement);
    const auto start = std::chrono::steady_clock::now();
    sweep_blocks(subject_case, station.on_gpu, *subject, judgement);
    sweep_time = std::chrono::steady_clock::now() - start;
  }
  const bool has_had_all =
      !rule.quantises && !has_tensor_scale(rule.format) && level != InputLevel::witnesses;
  row.coverage = has_had_all ? Coverage::exhaustive : Coverage::sampled;
  enter_in_row(judgement, row);
  row.status = row.findings.empty() ? Status::pass : Status::fail;
  row.diagnosis = diagnose_blocks(rule, evidence, row.findings);
  return sweep_time.count();
}

}  // namespace convcheck::blocks
