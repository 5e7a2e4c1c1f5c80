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

// The calls, and more that give each of their inputs to every lane. Otherwise a fault that all
// lanes share could seem to be one lane's.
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

class RowDiagnosis {
 public:
  RowDiagnosis(const Case& subject_case, InputLevel level, Purpose purpose,
               const DiagnosedSubject& subject, Row& row)
      : case_(subject_case),
        contract_(subject_case.contract),
        purpose_(purpose),
        subject_(subject),
        row_(row),
        evidence_(directed_calls(subject_case, InputLevel::quick).calls, subject.results),
        counted_calls_(level == InputLevel::witnesses ? row.inputs : evidence_.size()) {}

  void explain_values() {
    histogram_ = histogram_of(evidence_, counted_calls_);
    if (wrong_results(histogram_) == 0) {
      add_evidence(calls_of_findings(contract_, row_, FindingKind::value));
    }
    const Unexplained wrong = unexplained_by(declared_rule(contract_), evidence_);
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

  ComparedInputs compared() const {
    if (swept_) return {row_.inputs, "inputs"};
    const bool are_all = evidence_.size() == row_.inputs && row_.coverage == Coverage::exhaustive;
    return {evidence_.size(), are_all ? "inputs" : "directed inputs"};
  }

  // Compares the rule with the evidence and with the sweep. The simplest input of the sweep that
  // refutes it joins the evidence.
  UnexplainedSummary test(const Rule& rule, bool fits_evidence) {
    Unexplained unexplained = fits_evidence ? Unexplained{} : unexplained_by(rule, evidence_);
    swept_ = subject_.sweep_histogram(&rule);
    if (swept_ && swept_->unexplained != 0) {
      const bool adds = sweep_kind(contract_) == SweepKind::directed;
      unexplained.count = swept_->unexplained + (adds ? unexplained.count : 0);
      Calls call(contract_);
      add_sweep_call(call, call_of(swept_->simplest_unexplained));
      unexplained.simplest =
          witness_key({}, evidence_.size(), lane_of(swept_->simplest_unexplained));
      add_evidence(call);
    }
    if (unexplained.count == 0) return {};
    const size_t call = call_of(unexplained.simplest);
    const int lane = lane_of(unexplained.simplest);
    return {unexplained.count, evidence_.input(call, rule.lanes[lane].source),
            evidence_.output(call, lane)};
  }

  void explain_wrong_results(const Unexplained& wrong) {
    std::optional<Explanation> explanation = full_explanation(evidence_);
    // Where a rule predicts nothing, the wrong results may come from a leak between lanes.
    const auto strict = explanation ? with_gaps_closed(explanation->rule, contract_) : std::nullopt;
    if (strict && explain_leaks(*strict)) return;
    for (int sweeps = 1; explanation; ++sweeps) {
      const UnexplainedSummary summary = test(explanation->rule, true);
      if (summary.count == 0)
        return add(full_statements(*explanation, case_, compared(), purpose_));
      const auto next = sweeps < most_sweeps ? full_explanation(evidence_) : std::nullopt;
      if (!next)
        return add({nearest_statement(*explanation, summary, case_, compared(), purpose_)});
      explanation = next;
    }
    const Explanation nearest = nearest_explanation(evidence_, first_lane(wrong.lanes));
    const bool is_near =
        !nearest.causes.empty() && unexplained_by(nearest.rule, evidence_).count <= wrong.count / 2;
    if (explain_leaks(is_near ? nearest.rule : declared_rule(contract_))) return;
    if (is_near) {
      const UnexplainedSummary summary = test(nearest.rule, false);
      return add(summary.count == 0 ? full_statements(nearest, case_, compared(), purpose_)
                                    : std::vector{nearest_statement(nearest, summary, case_,
                                                                    compared(), purpose_)});
    }
    row_.diagnosis.push_back(no_rule_fits(stuck_lanes_text(evidence_, wrong.lanes)));
    swept_ = subject_.sweep_histogram(nullptr);
  }

  // Looks for a leak behind the results that the rule does not give.
  bool explain_leaks(const Rule& rule) {
    if (links_lanes(rule, contract_)) return false;
    const Unexplained left = unexplained_by(rule, evidence_);
    const std::optional<Cause> leak = find_leaks(evidence_, left, subject_.results);
    if (!leak) return false;
    row_.diagnosis.push_back(remark(*leak));
    if (leak->kind == DiagnosisKind::cross_lane) explain_alone(first_lane(left.lanes));
    swept_ = subject_.sweep_histogram(nullptr);
    return true;
  }

  // A leak may hide a second fault, which shows once the other lanes are zeroed.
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
    if (unexplained_by(declared_rule(contract_), there).count == 0) return false;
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

  // As in the row's own counts, directed inputs that the sweep repeats are not counted twice.
  void add_breakdown() {
    const bool takes_sweep = swept_ && wrong_results(*swept_) != 0;
    if (!takes_sweep && wrong_results(histogram_) == 0) {
      counted_calls_ = evidence_.size();
      histogram_ = histogram_of(evidence_, counted_calls_);
    }
    ErrorHistogram sum = takes_sweep ? *swept_ : ErrorHistogram{};
    if (!takes_sweep || sweep_kind(contract_) == SweepKind::directed) merge_into(sum, histogram_);
    const auto add_witness_call = [&](Calls& calls, int kind) {
      const WitnessKey key = sum.simplest[kind];
      if (takes_sweep && key == swept_->simplest[kind]) {
        add_sweep_call(calls, call_of(key));
      } else {
        calls.add_words(evidence_.calls().words(call_of(key), 1));
      }
      return key;
    };
    row_.breakdown = breakdown_of(sum, contract_, subject_.results, add_witness_call);
    row_.breakdown.inputs = swept_ ? row_.inputs : counted_calls_;
  }

  const Case& case_;
  const Contract& contract_;
  Purpose purpose_;
  const DiagnosedSubject& subject_;
  Row& row_;
  Evidence evidence_;
  size_t counted_calls_;      // The evidence starts with this many calls that the row ran.
  ErrorHistogram histogram_;  // Of those calls.
  std::optional<ErrorHistogram> swept_;
};

}  // namespace

bool needs_diagnosis(const Row& row, Purpose purpose) {
  return row.failures[FindingKind::value] != 0 || row.failures[FindingKind::clobber] != 0 ||
         (purpose == Purpose::identification && row.status == Status::pass);
}

void diagnose(const Case& subject_case, InputLevel level, Purpose purpose,
              const DiagnosedSubject& subject, Row& row) {
  RowDiagnosis diagnosis(subject_case, level, purpose, subject, row);
  if (row.failures[FindingKind::value] != 0) diagnosis.explain_values();
  if (row.failures[FindingKind::clobber] != 0) diagnosis.explain_clobbers();
  if (purpose == Purpose::identification) diagnosis.describe_nans();
}

}  // namespace convcheck
