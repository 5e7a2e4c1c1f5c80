// Explanations in sentences. Each says how much it explains, and of which inputs.
#pragma once

#include "diagnose/diagnose.hpp"
#include "diagnose/explanation.hpp"

namespace convcheck {

// The calls that were compared with a rule.
struct ComparedInputs {
  u64 count = 0;
  std::string_view noun;
};

// The results that a rule does not give, and one of them.
struct UnexplainedSummary {
  u64 count = 0;
  u64 in = 0;
  u64 got = 0;
};

Diagnosis remark(const Cause& cause);
Diagnosis no_rule_fits(const std::string& more);

std::vector<Diagnosis> full_statements(const Explanation& explanation, const Case& subject_case,
                                       ComparedInputs compared, Purpose purpose);
Diagnosis nearest_statement(const Explanation& explanation, const UnexplainedSummary& summary,
                            const Case& subject_case, ComparedInputs compared, Purpose purpose);
// Code that only some inputs reach: compile-time constants, and the last elements of an array.
// These two explain a subject that is wrong only there.
enum class SidePath { constants, tails };
Diagnosis side_path_remark(SidePath path);
std::vector<Diagnosis> side_path_statements(SidePath path, const Evidence& evidence);

// What NaN gives, with the key that pins it where the target has no NaN to give.
Diagnosis nan_statement(const Fit& fit, const Case& subject_case);

// Adds, after the statement of a leak, what the lane does when the other lanes are zeroed.
void add_lone_lane_statements(const Fit& fit, const Evidence& alone, int lane,
                              std::vector<Diagnosis>& statements);

// Names any of the wrong lanes whose result never changes.
std::string stuck_lanes_text(const Evidence& evidence, LaneSet wrong);

}  // namespace convcheck
