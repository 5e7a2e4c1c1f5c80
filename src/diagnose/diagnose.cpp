#include "diagnose/diagnose.hpp"

#include <algorithm>

#include "diagnose/breakdown.hpp"
#include "diagnose/case_text.hpp"
#include "diagnose/clobber.hpp"
#include "diagnose/explanation.hpp"
#include "diagnose/lanes.hpp"
#include "diagnose/statement.hpp"
#include "harness/spans.hpp"
#include "inputs/constants.hpp"

namespace convcheck {
namespace {

// A rule that the sweep refutes is fitted again with the counterexample, and swept again.
constexpr int most_sweeps = 3;

// The calls behind the row's findings of one kind, but for constants.
Calls calls_of_findings(const Contract& contract, const Row& row, FindingKind kind) {
  Calls calls(contract);
  for (const Finding& finding : row.findings) {
    if (finding.kind != kind || finding.constant || finding.in.empty()) continue;
    const Witness witness = witness_of(contract, finding);
    calls.set_operands(witness.operands);
    calls.add(witness.in, calls.size(), witness.rbits);
  }
  return calls;
}

// Also gives each of their inputs to every lane, so that no lane seems to be the odd one out.
Calls in_every_lane(const Calls& calls) {
  const Contract& contract = calls.contract();
  Calls spread = calls;
  for (size_t call = 0; call < calls.size() && contract.lane_count > 1; ++call) {
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      add_reduced_call(spread, calls.operands(call), {},
                       source_lane(contract, calls.operands(call), lane));
    }
  }
  return spread;
}

class Inquiry {
 public:
  Inquiry(const Case& subject_case, InputLevel level, Purpose purpose, const Examinee& subject,
          Row& row)
      : case_(subject_case),
        contract_(subject_case.contract),
        purpose_(purpose),
        subject_(subject),
        row_(row),
        evidence_(directed_calls(subject_case, InputLevel::quick).calls, subject.results),
        counted_calls_(level == InputLevel::witnesses ? row.inputs : evidence_.size()) {}

  void explain_values() {
    census_ = census_of(evidence_, counted_calls_);
    if (wrong_results(census_) == 0) {
      add_evidence(calls_of_findings(contract_, row_, FindingKind::value));
    }
    const Misfits wrong = misfits_of(declared_rule(contract_), evidence_);
    if (wrong.count != 0) {
      explain_wrong_results(wrong);
      // A subject that follows no rule may differ from one run to the next, constants or not.
      if (has_wrong_constants() && row_.diagnosis.back().matched != 0)
        row_.diagnosis.push_back(side_path_remark(SidePath::constants));
      add_breakdown();
    } else if (!explain_constants() && !explain_tails()) {
      row_.diagnosis.push_back(no_rule_fits(
          "The same inputs convert rightly in one plain run, so more than their values matters."));
    }
  }

  void explain_clobbers() {
    Judgement judgement = subject_.check(evidence_.calls());
    if (judgement.failures[FindingKind::clobber] == 0) {
      Calls calls = evidence_.calls();
      const Calls found = calls_of_findings(contract_, row_, FindingKind::clobber);
      calls.add_words(found.words(0, found.size()));
      judgement = subject_.check(calls);
    }
    if (!judgement.changes.empty()) row_.diagnosis.push_back(clobber_diagnosis(case_, judgement));
  }

  void describe_nans() {
    if (std::ranges::count(row_.diagnosis, DiagnosisKind::nan, &Diagnosis::kind) != 0) return;
    Rule rule = declared_rule(contract_);
    fit_routing(evidence_, rule);
    if (const auto fit = nan_behaviour(evidence_, rule, 0))
      row_.diagnosis.push_back(nan_statement(*fit, case_));
  }

 private:
  void add_evidence(const Calls& calls) {
    if (calls.size() != 0) evidence_.add(Evidence(in_every_lane(calls), subject_.results));
  }

  void add(const std::vector<Diagnosis>& statements) {
    row_.diagnosis.insert(row_.diagnosis.end(), statements.begin(), statements.end());
  }

  Extent extent() const {
    if (swept_) return {row_.inputs, "inputs"};
    const bool are_all = evidence_.size() == row_.inputs && row_.coverage == Coverage::exhaustive;
    return {evidence_.size(), are_all ? "inputs" : "directed inputs"};
  }

  // Compares the rule with the evidence and with the sweep, and adds the plainest input of the
  // sweep that breaks it to the evidence.
  Breach test(const Rule& rule, bool fits_evidence) {
    Misfits misfits = fits_evidence ? Misfits{} : misfits_of(rule, evidence_);
    swept_ = subject_.sweep_census(&rule);
    if (swept_ && swept_->unexplained != 0) {
      const bool adds = sweep_kind(contract_) == SweepKind::directed;
      misfits.count = swept_->unexplained + (adds ? misfits.count : 0);
      Calls call(contract_);
      add_sweep_call(call, call_of(swept_->plainest_unexplained));
      misfits.plainest = example_at({}, evidence_.size(), lane_of(swept_->plainest_unexplained));
      add_evidence(call);
    }
    if (misfits.count == 0) return {};
    const size_t call = call_of(misfits.plainest);
    const int lane = lane_of(misfits.plainest);
    return {misfits.count, evidence_.input(call, rule.lanes[lane].source),
            evidence_.output(call, lane)};
  }

  void explain_wrong_results(const Misfits& wrong) {
    std::optional<Explanation> explanation = full_explanation(evidence_);
    // What a rule leaves unpredicted may be the work of a leak.
    const auto strict = explanation ? with_gaps_closed(explanation->rule, contract_) : std::nullopt;
    if (strict && explain_leaks(*strict)) return;
    for (int sweeps = 1; explanation; ++sweeps) {
      const Breach breach = test(explanation->rule, true);
      if (breach.count == 0) return add(full_statements(*explanation, case_, extent(), purpose_));
      const auto next = sweeps < most_sweeps ? full_explanation(evidence_) : std::nullopt;
      if (!next) return add({nearest_statement(*explanation, breach, case_, extent(), purpose_)});
      explanation = next;
    }
    const Explanation nearest = nearest_explanation(evidence_, first_lane(wrong.lanes));
    const bool is_near =
        !nearest.causes.empty() && misfits_of(nearest.rule, evidence_).count <= wrong.count / 2;
    if (explain_leaks(is_near ? nearest.rule : declared_rule(contract_))) return;
    if (is_near) {
      const Breach breach = test(nearest.rule, false);
      return add(breach.count == 0
                     ? full_statements(nearest, case_, extent(), purpose_)
                     : std::vector{nearest_statement(nearest, breach, case_, extent(), purpose_)});
    }
    row_.diagnosis.push_back(no_rule_fits(stuck_lanes_text(evidence_, wrong.lanes)));
    swept_ = subject_.sweep_census(nullptr);
  }

  // Looks for a leak behind the results that the rule does not give.
  bool explain_leaks(const Rule& rule) {
    if (links_lanes(rule, contract_)) return false;
    const Misfits left = misfits_of(rule, evidence_);
    const std::optional<Cause> leak = find_leaks(evidence_, left, subject_.results);
    if (!leak) return false;
    row_.diagnosis.push_back(remark(*leak));
    if (leak->kind == DiagnosisKind::cross_lane) explain_alone(first_lane(left.lanes));
    swept_ = subject_.sweep_census(nullptr);
    return true;
  }

  // A leak may hide a second fault, which shows where the other lanes are plain.
  void explain_alone(int lane) {
    if (contract_.lane_count == 1) return;
    Calls calls(contract_);
    for (size_t call = 0; call < evidence_.size(); ++call) {
      add_reduced_call(calls, evidence_.calls().operands(call), only_lane(lane));
    }
    const Evidence alone(calls, subject_.results);
    if (const auto fit = exact_fit(alone, declared_rule(contract_), lane)) {
      add_lone_lane_statements(*fit, alone, lane, row_.diagnosis);
    }
  }

  bool explain_side_path(SidePath path, const Calls& calls,
                         std::optional<std::vector<u32>> results) {
    if (!results) return false;
    const Evidence there(calls, std::move(*results));
    if (misfits_of(declared_rule(contract_), there).count == 0) return false;
    add(side_path_statements(path, there));
    return true;
  }

  bool has_wrong_constants() const {
    return std::ranges::any_of(row_.findings, &Finding::constant);
  }

  bool explain_constants() {
    if (!has_wrong_constants()) return false;
    const Calls calls = constant_calls(case_);
    return explain_side_path(SidePath::constants, calls, subject_.constant_results(calls.size()));
  }

  bool explain_tails() {
    constexpr size_t most_arrays = 500;
    Calls calls = calls_of_findings(contract_, row_, FindingKind::value);
    for (size_t i = 0; i < most_arrays; ++i)
      calls.add_copy(evidence_.calls().operands(mix(i) % evidence_.size()));
    return explain_side_path(SidePath::tails, calls, subject_.tail_results(calls));
  }

  // As with the row's own counts, a sweep that repeats the directed inputs stands for them.
  void add_breakdown() {
    const bool takes_sweep = swept_ && wrong_results(*swept_) != 0;
    if (!takes_sweep && wrong_results(census_) == 0) {
      counted_calls_ = evidence_.size();
      census_ = census_of(evidence_, counted_calls_);
    }
    Census sum = takes_sweep ? *swept_ : Census{};
    if (!takes_sweep || sweep_kind(contract_) == SweepKind::directed) merge_into(sum, census_);
    const auto example_call = [&](Calls& calls, int kind) {
      const Example example = sum.plainest[kind];
      if (takes_sweep && example == swept_->plainest[kind]) {
        add_sweep_call(calls, call_of(example));
      } else {
        calls.add_words(evidence_.calls().words(call_of(example), 1));
      }
      return example;
    };
    row_.breakdown = breakdown_of(sum, contract_, subject_.results, example_call);
    row_.breakdown.inputs = swept_ ? row_.inputs : counted_calls_;
  }

  const Case& case_;
  const Contract& contract_;
  Purpose purpose_;
  const Examinee& subject_;
  Row& row_;
  Evidence evidence_;
  size_t counted_calls_;  // The first of the evidence, which the row itself ran.
  Census census_;         // Of those.
  std::optional<Census> swept_;
};

}  // namespace

bool needs_diagnosis(const Row& row, Purpose purpose) {
  return row.failures[FindingKind::value] != 0 || row.failures[FindingKind::clobber] != 0 ||
         (purpose == Purpose::identification && row.status == Status::pass);
}

void diagnose(const Case& subject_case, InputLevel level, Purpose purpose, const Examinee& subject,
              Row& row) {
  Inquiry inquiry(subject_case, level, purpose, subject, row);
  if (row.failures[FindingKind::value] != 0) inquiry.explain_values();
  if (row.failures[FindingKind::clobber] != 0) inquiry.explain_clobbers();
  if (purpose == Purpose::identification) inquiry.describe_nans();
}

}  // namespace convcheck
