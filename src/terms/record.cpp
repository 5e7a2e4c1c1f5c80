// Stored baselines hold the words that this file puts in `checks` and `waives`. To reword one would
// make every case that has it look weakened.
#include "terms/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "cases/arch.hpp"
#include "cases/case_json.hpp"
#include "cases/describe.hpp"
#include "cases/layout.hpp"
#include "harness/expectation.hpp"
#include "inputs/constants.hpp"
#include "judge/judge.hpp"
#include "support/hash.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

// The case with every demand that has degrees set to one fixed value, so that only its rule is
// left.
Case bare_rule(const Case& subject_case) {
  Case bare{.contract = subject_case.contract, .block = subject_case.block};
  bare.contract.nan = NanRule::any;
  bare.contract.domain = {};
  bare.contract.free_zero_sign = false;
  bare.contract.scales = {};
  bare.contract.zero_points = {.open = bare.contract.adjustment.has_zero_point};
  if (bare.block) {
    BlockRule& rule = *bare.block;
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

void add_nan_terms(bool runs_nans, bool keeps_usual_rule, Terms& terms) {
  if (!runs_nans) terms.waives.emplace_back("NaN inputs");
  if (!runs_nans || !keeps_usual_rule) terms.waives.emplace_back("the usual NaN rule");
}

void add_element_terms(const Contract& contract, Terms& terms) {
  const Format& from = contract.conversion.from;
  const Domain& domain = contract.domain;
  if (domain.bounded && domain.min != least_code(from)) terms.min = pattern_text(from, domain.min);
  if (domain.bounded && domain.max != greatest_code(from))
    terms.max = pattern_text(from, domain.max);
  if (contract.free_zero_sign) terms.waives.emplace_back("the sign of zero");
  if (!has_nan(from)) return;
  const bool has_pattern = contract.nan == NanRule::pattern;
  add_nan_terms(!domain.bounded,
                has_pattern ? any_allows_nan_pattern(contract) : contract.nan == NanRule::any,
                terms);
  if (has_pattern && !domain.bounded) {
    terms.checks.push_back("nan " +
                           pattern_text(target(contract.conversion), contract.nan_pattern));
  }
}

void add_block_terms(const BlockRule& rule, Terms& terms) {
  terms.approximate_ulps = rule.approximate_ulps;
  add_nan_terms(!rule.finite_only, rule.nan == BlockNan::any, terms);
  if (rule.nan == BlockNan::element && !rule.finite_only) terms.checks.emplace_back("nan element");
  if (rule.free_zero_sign) terms.waives.emplace_back("the sign of zero");
  if (rule.free_padding) terms.waives.emplace_back("the padding of scales");
  if (rule.quantises && !rule.any_zero_scale) {
    terms.checks.push_back("zero_scale " + pattern_text(rule.format.scale, rule.zero_scale));
  }
}

void add_operand_terms(std::string_view name, const Format& format, const OperandValues& values,
                       Terms& terms) {
  if (values.open) terms.checks.push_back(fmt::format("{} at sampled values", name));
  for (const u32 word : std::span(values.words, values.count)) {
    terms.checks.push_back(fmt::format("{} {}", name, decimal_text(format, word)));
  }
}

void add_pattern_terms(const Subject& subject, Terms& terms) {
  for (const CodePattern& each : subject.forbids) terms.checks.push_back("forbids " + each.pattern);
  for (const auto& [pattern, count] : subject.emits) {
    terms.checks.push_back((count == 0 ? "forbids " : "emits ") + pattern);
    if (count > 0)
      terms.checks.push_back(fmt::format("{} lines of {}", count.value_or(0), pattern));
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

void add_constant_terms(const Case& subject_case, Terms& terms) {
  if (subject_case.constants.empty()) return;
  const Conversion& conversion = subject_case.contract.conversion;
  const auto name = [&](u64 code) {
    return std::string(constant_term) + pattern_text(conversion.from, code);
  };
  std::set<u64> left_out = constants_tried(conversion, {});
  for (const u64 code : constants_tried(conversion, subject_case.constants)) {
    if (left_out.erase(code) == 0) terms.checks.push_back(name(code));
  }
  for (const u64 code : left_out) terms.waives.push_back(name(code));
}

void add_array_terms(const Case& subject_case, Terms& terms) {
  const ArraySubject& array = subject_case.subject.array;
  const ArrayRules& rules = array.rules;
  const Conversion& conversion = subject_case.contract.conversion;
  terms.src_align = least_alignment(rules, rules.src_bits, conversion.from);
  terms.multiple_of = rules.multiple_of;
  terms.min_length = rules.min_length;
  terms.large = rules.large;
  if (rules.has_rows) terms.checks.emplace_back("rows");
  if (subject_case.subject.kind == SubjectKind::python) {
    terms.arrays = word(array.framework);
    if (!rules.contiguous)
      terms.checks.emplace_back(rules.has_rows ? "strided rows" : "strided elements");
    return;
  }
  terms.arrays = "kernel";
  terms.dst_align = least_alignment(rules, rules.dst_bits, target(conversion));
  if (rules.never_large) terms.waives.emplace_back("the large array");
  for (const Quantity stride : {Quantity::src_stride, Quantity::dst_stride}) {
    if (mentions(array.args, stride)) terms.checks.emplace_back(word(stride));
  }
}

Terms terms_of(const Case& subject_case, const CaseEntry& entry) {
  Terms terms;
  const std::string rule = short_hash(demands_json(bare_rule(subject_case)));
  if (rule != entry.demands) terms.rule = rule;
  if (!subject_case.known_failures.empty()) terms.code = short_hash(means_json(subject_case));
  if (subject_case.block) {
    add_block_terms(*subject_case.block, terms);
  } else {
    add_element_terms(subject_case.contract, terms);
  }
  add_operand_terms("scale", formats::f32, subject_case.contract.scales, terms);
  add_operand_terms("zero_point", formats::i32, subject_case.contract.zero_points, terms);
  add_pattern_terms(subject_case.subject, terms);
  add_constant_terms(subject_case, terms);
  if (takes_arrays(subject_case.subject)) add_array_terms(subject_case, terms);
  for (const Arch arch : subject_case.arch) terms.arch.push_back(arch_name(arch));
  if (const int release = subject_case.subject.code.min_toolkit)
    terms.min_toolkit = release_name(release);
  return terms;
}

}  // namespace

std::vector<CaseEntry> record_cases(const std::vector<Case>& cases) {
  std::vector<CaseEntry> entries;
  entries.reserve(cases.size());
  for (const Case& subject_case : cases) {
    CaseEntry& entry = entries.emplace_back(describe(subject_case));
    entry.terms = terms_of(subject_case, entry);
  }
  return entries;
}

}  // namespace convcheck
