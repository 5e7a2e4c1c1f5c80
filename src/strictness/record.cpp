// Stored baselines hold the words that this file puts in `checks` and `waives`. To reword one would
// make every case that has it look weakened.
#include "strictness/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cases/arch.hpp"
#include "cases/layout.hpp"
#include "harness/expectation.hpp"
#include "inputs/constants.hpp"
#include "judge/judge.hpp"
#include "keys/case_keys.hpp"
#include "keys/describe.hpp"
#include "support/hash.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

// The case with every demand that can be stricter or weaker set to one fixed value, so that only
// its formats, modes and layout are left.
Case bare_rule(const Case& subject_case) {
  Case bare{.contract = subject_case.contract, .rule = subject_case.rule};
  bare.contract.nan = NanRule::any;
  bare.contract.domain = {};
  bare.contract.free_zero_sign = false;
  bare.contract.scales = {};
  bare.contract.zero_points = {.open = bare.contract.adjustment.has_zero_point};
  if (auto* block = std::get_if<BlockRule>(&bare.rule)) {
    BlockRule& rule = *block;
    rule.nan = BlockNan::any;
    rule.approximate_ulps = 0;
    rule.zero_scale = 0;
    rule.any_zero_scale = rule.free_zero_sign = rule.finite_only = rule.free_padding = false;
  }
  return bare;
}

// Whether `"nan": "any"` allows the pattern too. If not, the pattern is another rule, not a
// stricter.
bool any_allows_nan_pattern(Contract contract) {
  contract.nan = NanRule::any;
  const Format& from = contract.conversion.from;
  return std::ranges::all_of(
      std::array{nan_code(from), nan_code(from) | sign_bit(from)}, [&](u64 nan) {
        return accepts(contract, expect<u64>(contract, 0, nan, 0), contract.nan_pattern);
      });
}

void record_nan_rule(bool runs_nans, bool keeps_usual_rule, Strictness& strictness) {
  if (!runs_nans) strictness.waives.emplace_back("NaN inputs");
  if (!runs_nans || !keeps_usual_rule) strictness.waives.emplace_back("the usual NaN rule");
}

void record_element_demands(const Contract& contract, Strictness& strictness) {
  const Format& from = contract.conversion.from;
  const Domain& domain = contract.domain;
  if (domain.bounded && domain.min != least_code(from))
    strictness.min = pattern_text(from, domain.min);
  if (domain.bounded && domain.max != greatest_code(from))
    strictness.max = pattern_text(from, domain.max);
  if (contract.free_zero_sign) strictness.waives.emplace_back("the sign of zero");
  if (!has_nan(from)) return;
  const bool has_pattern = contract.nan == NanRule::pattern;
  record_nan_rule(!domain.bounded,
                  has_pattern ? any_allows_nan_pattern(contract) : contract.nan == NanRule::any,
                  strictness);
  if (has_pattern && !domain.bounded) {
    strictness.checks.push_back("nan " +
                                pattern_text(target(contract.conversion), contract.nan_pattern));
  }
}

void record_block_demands(const BlockRule& rule, Strictness& strictness) {
  strictness.approximate_ulps = rule.approximate_ulps;
  record_nan_rule(!rule.finite_only, rule.nan == BlockNan::any, strictness);
  if (rule.nan == BlockNan::element && !rule.finite_only)
    strictness.checks.emplace_back("nan element");
  if (rule.free_zero_sign) strictness.waives.emplace_back("the sign of zero");
  if (rule.free_padding) strictness.waives.emplace_back("the padding of scales");
  if (rule.quantises && !rule.any_zero_scale) {
    strictness.checks.push_back("zero_scale " + pattern_text(rule.format.scale, rule.zero_scale));
  }
}

void record_operand_values(std::string_view name, const Format& format, const OperandValues& values,
                           Strictness& strictness) {
  if (values.open) strictness.checks.push_back(fmt::format("{} at sampled values", name));
  for (const u32 word : std::span(values.words, values.count)) {
    strictness.checks.push_back(fmt::format("{} {}", name, decimal_text(format, word)));
  }
}

void record_patterns(const Subject& subject, Strictness& strictness) {
  for (const CodePattern& each : subject.forbids)
    strictness.checks.push_back("forbids " + each.pattern);
  for (const auto& [pattern, count] : subject.emits) {
    strictness.checks.push_back((count == 0 ? "forbids " : "emits ") + pattern);
    if (count > 0)
      strictness.checks.push_back(fmt::format("{} lines of {}", count.value_or(0), pattern));
  }
}

std::set<u64> constants_tried(const Conversion& conversion, std::vector<u64> stated) {
  const Case plain{.contract = dense_contract(conversion, 1), .constants = std::move(stated)};
  const Calls calls = constant_calls(plain);
  std::set<u64> codes;
  for (size_t call = 0; call < calls.size(); ++call) {
    codes.insert(source_lane(plain.contract, calls.operands(call), 0));
  }
  return codes;
}

void record_constants(const Case& subject_case, Strictness& strictness) {
  if (subject_case.constants.empty()) return;
  const Conversion& conversion = subject_case.contract.conversion;
  const auto name = [&](u64 code) {
    return std::string(constant_prefix) + pattern_text(conversion.from, code);
  };
  std::set<u64> left_out = constants_tried(conversion, {});
  for (const u64 code : constants_tried(conversion, subject_case.constants)) {
    if (left_out.erase(code) == 0) strictness.checks.push_back(name(code));
  }
  for (const u64 code : left_out) strictness.waives.push_back(name(code));
}

void record_array_limits(const Case& subject_case, Strictness& strictness) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  const Conversion& conversion = subject_case.contract.conversion;
  strictness.src_align = least_alignment(rules, rules.src_bits, conversion.from);
  strictness.multiple_of = rules.multiple_of;
  strictness.min_length = rules.min_length;
  strictness.large = rules.large;
  if (rules.has_rows) strictness.checks.emplace_back("rows");
  if (const auto* function = as<PythonSubject>(subject_case.subject)) {
    strictness.arrays = word(function->framework);
    if (!rules.contiguous)
      strictness.checks.emplace_back(rules.has_rows ? "strided rows" : "strided elements");
    return;
  }
  strictness.arrays = "kernel";
  strictness.dst_align = least_alignment(rules, rules.dst_bits, target(conversion));
  if (rules.never_large) strictness.waives.emplace_back("the large array");
  for (const Quantity stride : {Quantity::src_stride, Quantity::dst_stride}) {
    if (mentions(std::get<KernelSubject>(subject_case.subject.kind).args, stride))
      strictness.checks.emplace_back(word(stride));
  }
}

Strictness strictness_of(const Case& subject_case, const CaseEntry& entry) {
  Strictness strictness;
  const std::string rule = short_hash(spaced_json(demands_json(bare_rule(subject_case))));
  if (rule != entry.demands) strictness.rule = rule;
  if (!subject_case.known_failures.empty())
    strictness.code = short_hash(spaced_json(means_json(subject_case)));
  match(
      subject_case.rule,
      [&](const ElementwiseRule&) { record_element_demands(subject_case.contract, strictness); },
      [&](const BlockRule& block) { record_block_demands(block, strictness); });
  record_operand_values("scale", formats::f32, subject_case.contract.scales, strictness);
  record_operand_values("zero_point", formats::i32, subject_case.contract.zero_points, strictness);
  record_patterns(subject_case.subject, strictness);
  record_constants(subject_case, strictness);
  if (takes_arrays(subject_case.subject)) record_array_limits(subject_case, strictness);
  for (const Arch arch : subject_case.arch) strictness.arch.push_back(arch_name(arch));
  if (const int release = subject_case.subject.code.min_toolkit)
    strictness.min_toolkit = release_name(release);
  return strictness;
}

}  // namespace

std::vector<CaseEntry> record_cases(const std::vector<Case>& cases) {
  std::vector<CaseEntry> entries;
  entries.reserve(cases.size());
  for (const Case& subject_case : cases) {
    CaseEntry& entry = entries.emplace_back(describe(subject_case));
    entry.strictness = strictness_of(subject_case, entry);
  }
  return entries;
}

}  // namespace convcheck
