#include "judge/judgement.hpp"

#include <algorithm>

namespace convcheck {

void Judgement::add_fault(size_t call, FindingKind kind) {
  ++failures[kind];
  faults.push_back({call, kind, findings.size(), findings.size()});
}

void Judgement::describe_fault(Finding finding) {
  findings.push_back(std::move(finding));
  faults.back().end_of_findings = findings.size();
}

void Judgement::add(Judgement more, size_t first_call) {
  constexpr std::ptrdiff_t most_wrong_values = 4;
  inputs += more.inputs;
  failures += more.failures;
  judged += more.judged;
  digest += more.digest;
  wrong_results += more.wrong_results;
  if (changes.empty()) changes = std::move(more.changes);
  for (Finding& finding : more.findings) {
    const auto alike = std::ranges::count(findings, finding.kind, &Finding::kind);
    if (alike < (finding.kind == FindingKind::value ? most_wrong_values : 1))
      findings.push_back(std::move(finding));
  }
  for (const Fault& fault : more.faults) faults.push_back({first_call + fault.call, fault.kind});
}

void Judgement::add_once(Finding finding) {
  if (!has(finding.kind)) findings.push_back(std::move(finding));
}

bool Judgement::has(FindingKind kind) const {
  return std::ranges::count(findings, kind, &Finding::kind) != 0;
}

void describe_new_findings(
    Judgement& judgement, size_t first_fault,
    const std::function<std::string(size_t call, const Finding& finding)>& place) {
  for (const Fault& fault : std::span(judgement.faults).subspan(first_fault)) {
    for (size_t at = fault.first_finding; at < fault.end_of_findings; ++at) {
      Finding& finding = judgement.findings[at];
      finding.message =
          place(fault.call, finding) + (finding.message.empty() ? "" : ": ") + finding.message;
    }
  }
}

std::vector<bool> faulty_calls(const Judgement& judgement, size_t count,
                               std::initializer_list<FindingKind> kinds) {
  std::vector<bool> faulty(count);
  for (const Fault& fault : judgement.faults) {
    if (std::ranges::count(kinds, fault.kind) != 0) faulty[fault.call] = true;
  }
  return faulty;
}

Calls right_calls(const Calls& calls, const Judgement& judgement) {
  const std::vector<bool> wrong = faulty_calls(judgement, calls.size(), {FindingKind::value});
  return calls.where([&](size_t call) { return !wrong[call]; });
}

}  // namespace convcheck
