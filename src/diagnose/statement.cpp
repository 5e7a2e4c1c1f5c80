#include "diagnose/statement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/case_patch.hpp"
#include "diagnose/lanes.hpp"
#include "diagnose/words.hpp"
#include "text/names.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

bool has_short_name(const Format& format) {
  return std::ranges::count(format_names(), format_name(format)) != 0;
}

std::string compared_text(ComparedInputs compared) {
  return fmt::format("{} {}", fmt::group_digits(compared.count), compared.noun);
}

bool shows_in_chain(const Cause& cause) {
  using enum DiagnosisKind;
  constexpr std::array shown{rounding_mode, double_rounding, skipped_step,
                             saturation,    subnormal_flush, sticky_bits};
  return std::ranges::count(shown, cause.kind) != 0;
}

// "matches f64 -> f32 -> f16 on all 1,000 inputs"
std::string match_text(std::span<const Variant> variants, const std::vector<Cause>& causes,
                       const Contract& declared, ComparedInputs compared) {
  const auto any_variant = [&](auto test) {
    return std::ranges::any_of(variants, [&](const Variant& one) { return test(one.contract); });
  };
  const bool skips_nans = declared.nan != NanRule::ignore && any_variant([](const Contract& own) {
                            return own.nan == NanRule::ignore;
                          });
  const bool skips_overflow = any_variant([](const Contract& own) { return own.domain.bounded; });
  const Conversion& conversion = variants.front().contract.conversion;
  // A format made up to model a fault has a name that would only puzzle.
  const bool is_made_up = std::ranges::any_of(
      std::span(conversion.steps, conversion.step_count - 1), [&](const Step& step) {
        return !has_short_name(step.to) &&
               std::ranges::count(declared.conversion.steps, step.to, &Step::to) == 0;
      });
  const bool is_plain =
      !is_made_up && variants.front().contract.adjustment.scaling == declared.adjustment.scaling &&
      std::ranges::all_of(causes, shows_in_chain);
  return fmt::format("matches {}{} on all {}{}",
                     chain_text(is_made_up ? declared.conversion : conversion),
                     is_plain            ? ""
                     : causes.size() > 1 ? ", with these changes,"
                                         : ", with that change,",
                     compared_text(compared),
                     skips_nans && skips_overflow ? ", NaNs and those out of range aside"
                     : skips_nans                 ? ", NaNs aside"
                     : skips_overflow             ? ", those out of range aside"
                                                  : "");
}

std::string alternatives_text(const std::vector<std::string>& alternatives) {
  constexpr size_t most_named = 2;
  if (alternatives.empty()) return "";
  return fmt::format(
      " The directed inputs fit as well if it {}{}.",
      fmt::join(std::span(alternatives).first(std::min(alternatives.size(), most_named)),
                ", or if it "),
      alternatives.size() > most_named ? ", among others" : "");
}

// A stock routine or a cvt form is chosen by the case's modes, so other keys would test other code.
void declare(const Declaration& declaration, const Case& subject_case, Diagnosis& statement) {
  if (!has_own_code(subject_case.subject)) return;
  declare_changes(subject_case.contract, declaration.contract, statement);
}

std::vector<Diagnosis> remarks(const std::vector<Cause>& causes) {
  std::vector<Diagnosis> statements(causes.size());
  std::ranges::transform(causes, statements.begin(), remark);
  return statements;
}

void continue_sentence(std::string& sentence, const std::string& more) {
  sentence.replace(sentence.size() - 1, 1, more + '.');
}

}  // namespace

Diagnosis remark(const Cause& cause) { return {cause.kind, "It " + cause.behaviour + '.'}; }

Diagnosis no_rule_fits(const std::string& more) {
  return {DiagnosisKind::unknown, "No known rule fits." + (more.empty() ? "" : ' ' + more)};
}

std::vector<Diagnosis> full_statements(const Explanation& explanation, const Case& subject_case,
                                       ComparedInputs compared, Purpose purpose) {
  std::vector<Diagnosis> statements = remarks(explanation.causes);
  for (Diagnosis& statement : statements) statement.matched = compared.count;
  Diagnosis& last = statements.back();
  last.cause = last.text;
  continue_sentence(last.text, ": it " + match_text(explanation.rule.variants, explanation.causes,
                                                    subject_case.contract, compared));
  last.text += alternatives_text(explanation.alternatives);
  const Declaration declaration = declaration_of(explanation, subject_case.contract);
  if (declaration.is_complete || purpose == Purpose::identification) {
    declare(declaration, subject_case, last);
  }
  if (!last.declare.empty() && purpose == Purpose::diagnosis) {
    last.text += fmt::format(" If that is intended, declare {}.", last.declare);
  }
  return statements;
}

Diagnosis nearest_statement(const Explanation& explanation, const UnexplainedSummary& summary,
                            const Case& subject_case, ComparedInputs compared, Purpose purpose) {
  std::vector<std::string_view> behaviours;
  for (const Cause& cause : explanation.causes) behaviours.emplace_back(cause.behaviour);
  Diagnosis statement = no_rule_fits(
      fmt::format("The nearest is that it {}. Over {}, that leaves {} result{} unexplained: {}.",
                  fmt::join(behaviours, " and "), compared_text(compared),
                  fmt::group_digits(summary.count), summary.count == 1 ? "" : "s",
                  conversion_instance(subject_case.contract, summary.in, summary.got)));
  if (purpose == Purpose::identification) {
    declare(declaration_of(explanation, subject_case.contract), subject_case, statement);
  }
  return statement;
}

Diagnosis side_path_remark(SidePath path) {
  if (path == SidePath::tails)
    return remark({DiagnosisKind::single_lane, "follows another rule in an array's tail"});
  return remark({DiagnosisKind::constant_folding,
                 "is wrong on compile-time constants that it converts rightly at run time"});
}

std::vector<Diagnosis> side_path_statements(SidePath path, const Evidence& evidence) {
  std::vector<Diagnosis> statements{side_path_remark(path)};
  const std::optional<Explanation> explanation = full_explanation(evidence);
  if (!explanation) return statements;
  for (const Cause& cause : explanation->causes) {
    statements.push_back({cause.kind, fmt::format("There it {}.", cause.behaviour)});
  }
  continue_sentence(statements.back().text, fmt::format(": that fits all {} inputs tried there",
                                                        fmt::group_digits(evidence.size())));
  statements.back().text += alternatives_text(explanation->alternatives);
  return statements;
}

Diagnosis nan_statement(const Fit& fit, const Case& subject_case) {
  Diagnosis statement = remark(fit.causes.front());
  Contract pinned = fit.variant.contract;
  pinned.domain = subject_case.contract.domain;
  if (pinned.nan == NanRule::pattern && !fit.variant.nan_keeps_sign &&
      !has_nan(target(pinned.conversion))) {
    declare({pinned}, subject_case, statement);
  }
  return statement;
}

void add_lone_lane_statements(const Fit& fit, const Evidence& alone, int lane,
                              std::vector<Diagnosis>& statements) {
  const Contract& contract = alone.contract();
  std::ranges::copy(remarks(fit.causes), std::back_inserter(statements));
  statements.back().text += fmt::format(
      " With {} in the other lanes, lane {} {}.",
      decimal_text(contract.conversion.from, plain_value(contract)), lane,
      match_text({&fit.variant, 1}, fit.causes, contract, {alone.size(), "directed inputs"}));
}

std::string stuck_lanes_text(const Evidence& evidence, LaneSet wrong) {
  const Contract& contract = evidence.contract();
  LaneSet stuck = wrong;
  for (size_t call = 1; call < evidence.size() && stuck.any(); ++call) {
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      if (evidence.output(call, lane) != evidence.output(0, lane)) stuck &= ~only_lane(lane);
    }
  }
  if (stuck.none()) return "";
  return fmt::format("The result in {} is the same for every directed input, as if never written.",
                     lanes_phrase(stuck));
}

}  // namespace convcheck
