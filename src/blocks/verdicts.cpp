#include "blocks/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/block_judge.hpp"
#include "text/values.hpp"

namespace convcheck::blocks {
namespace {

// Of wrong scales, and as many again of wrong elements.
constexpr int findings_of_a_sort = 2;

void add_value_findings(const BlockRule& rule, const Contract& contract, const u32* operands,
                        const u32* dst, const Verdict& verdict, bool runs_differ,
                        Judgement& judgement) {
  std::vector<Finding>& findings = judgement.findings;
  for (const bool of_scale : {true, false}) {
    const auto is_alike = [&](const Finding& finding) {
      return finding.kind == FindingKind::value && finding.lanes.empty() == of_scale;
    };
    if (!(of_scale ? verdict.wrong_scale : verdict.wrong_lanes != 0) ||
        std::ranges::count_if(findings, is_alike) >= findings_of_a_sort) {
      continue;
    }
    judgement.describe_fault(
        of_scale ? scale_finding(rule, contract, operands, dst)
                 : lanes_finding(rule, contract, operands, dst, verdict.wrong_lanes));
    if (runs_differ)
      findings.back().message += "; two runs differ: dst is not wholly written, or is read first";
  }
}

bool same_results(const BlockRule& rule, const u32* operands, const u32* one, const u32* other) {
  const Side to = result(rule);
  if (scale_of(rule, operands, one) != scale_of(rule, operands, other)) return false;
  if (std::equal(one, one + to.words, other)) return true;
  for (int lane = 0; lane < rule.format.size; ++lane) {
    if (lane_of(to, one, lane) != lane_of(to, other, lane)) return false;
  }
  return true;
}

}  // namespace

Finding scale_finding(const BlockRule& rule, const Contract& contract, const u32* operands,
                      const u32* dst) {
  Finding finding = finding_for(FindingKind::value, contract, operands);
  const Format& format = rule.format.scale;
  const u32 amax = amax_of(rule, operands);
  const u32 want = block_scale(rule, amax, tensor_scale_of(rule, operands)).code;
  const u32 got = scale_of(rule, operands, dst);
  finding.want = {pattern_text(format, want)};
  finding.got = {pattern_text(format, got)};
  finding.message =
      fmt::format("the block's scale is {}, not {}, for an amax of {}", both_ways(format, got),
                  both_ways(format, want), decimal_text(formats::f32, amax));
  return finding;
}

Finding lanes_finding(const BlockRule& rule, const Contract& contract, const u32* operands,
                      const u32* dst, u32 wrong_lanes) {
  Finding finding = finding_for(FindingKind::value, contract, operands);
  const Side from = source(rule);
  const Side to = result(rule);
  const u32 scale = scale_of(rule, operands, dst);
  const BlockFactor shared = block_factor(rule, scale, tensor_scale_of(rule, operands));
  if (!rule.quantises) finding.block_scale = pattern_text(rule.format.scale, scale);
  for (int lane = 0; lane < rule.format.size; ++lane) {
    const u32 in = lane_of(from, operands, lane);
    const u32 got = lane_of(to, dst, lane);
    const bool is_wrong = (wrong_lanes >> lane & 1) != 0;
    const u32 want = is_wrong ? block_result(rule, shared, in).code : got;
    finding.want.push_back(pattern_text(to.format, want));
    finding.got.push_back(pattern_text(to.format, got));
    if (!is_wrong) continue;
    finding.lanes.push_back(lane);
    if (!finding.message.empty()) continue;
    finding.message =
        fmt::format("under {} scale {}, {} gave {}, not {}", rule.quantises ? "its own" : "the",
                    both_ways(rule.format.scale, scale), both_ways(from.format, in),
                    both_ways(to.format, got), both_ways(to.format, want));
  }
  return finding;
}

void judge_blocks(const BlockRule& rule, const Calls& calls, size_t first,
                  std::span<const u32> records, Judgement& judgement) {
  const Contract& contract = calls.contract();
  const auto record_size = static_cast<size_t>(record_words(contract));
  const size_t count = records.size() / record_size / runs_per_call;
  for (size_t call = 0; call < count; ++call) {
    const u32* operands = calls.operands(first + call);
    const u32* first_run = &records[call * runs_per_call * record_size];
    const u32* dst = first_run;
    const bool runs_differ = !same_results(rule, operands, first_run, first_run + record_size);
    Verdict verdict = judge_block(rule, operands, dst);
    if (runs_differ && !verdict.is_wrong())
      verdict = judge_block(rule, operands, dst += record_size);

    judgement.judged += verdict.judged ? 1 : 0;
    judgement.digest += verdict.digest;
    judgement.wrong_results += verdict.wrong_results;
    const size_t known = judgement.findings.size();
    if (verdict.is_wrong()) {
      judgement.add_fault(first + call, FindingKind::value);
      add_value_findings(rule, contract, operands, dst, verdict, runs_differ, judgement);
    }
    judge_side_effects(calls, first + call, first_run, judgement);
    for (Finding& finding : std::span(judgement.findings).subspan(known)) {
      if (!rule.quantises)
        finding.block_scale = pattern_text(rule.format.scale, scale_of(rule, operands, dst));
    }
  }
  judgement.inputs += count;
}

}  // namespace convcheck::blocks
