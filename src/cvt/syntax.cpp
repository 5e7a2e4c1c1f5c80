#include "cvt/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/json_document.hpp"
#include "text/letters.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

using Names = std::vector<std::string_view>;

struct PtxFlag {
  std::string_view name;
  bool PtxSyntax::*is_set;
};

constexpr std::string_view n1 = "scaled::n1::ue8m0";
constexpr std::string_view n2 = "scaled::n2::ue8m0";

constexpr std::array<PtxFlag, 7> ptx_flags = {{{"relu", &PtxSyntax::relu},
                                               {"ftz", &PtxSyntax::ftz},
                                               {"sat", &PtxSyntax::sat},
                                               {"satfinite", &PtxSyntax::satfinite},
                                               {"pzo", &PtxSyntax::pzo},
                                               {n1, &PtxSyntax::one_scale},
                                               {n2, &PtxSyntax::two_scales}}};

// Forms that ptxas 13.5 takes. Where rows overlap, the first says what a form needs.
struct PtxRow {
  Names to;
  Names from;
  Names roundings;
  Names optional;
  PtxNeeds needs;
  std::string_view required;
};

Names operator+(Names names, const Names& more) {
  names.insert(names.end(), more.begin(), more.end());
  return names;
}

std::vector<PtxRow> make_cvt_rows() {
  const Names integers = {"u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64"};
  const Names fp8 = {"e4m3x2", "e5m2x2"};
  const Names fp6_fp4 = {"e2m3x2", "e3m2x2", "e2m1x2"};
  const Names quads = {"e4m3x4", "e5m2x4", "e2m3x4", "e3m2x4", "e2m1x4"};
  const Names none = {""};
  const Names directed = {"rn", "rz", "rm", "rp"};
  const Names whole = {"rni", "rzi", "rmi", "rpi"};
  const Names rn_rz = {"rn", "rz"};
  const Names clamps = {"relu", "satfinite"};
  const Names narrow = fp8 + fp6_fp4;
  const Names pairs = {"f32", "f16x2", "bf16x2"};
  const PtxNeeds sm_80{.arch = {{80}}};
  const PtxNeeds sm_89{.arch = {{89}}};
  const PtxNeeds sm_90{.arch = {{90}}};
  const PtxNeeds sm_100{.arch = {{100}}, .release = 1208};
  const auto families_from = [](int release) {
    return PtxNeeds{.arch = {{100, 'f'}, {110, 'f'}, {120, 'f'}}, .release = release};
  };
  // CUDA 12.8 has no family targets, and before 13.0 sm_110 was sm_101.
  PtxNeeds families = families_from(1208);
  families.further = {{101, 'f'}, {100, 'a'}, {101, 'a'}, {120, 'a'}};
  const PtxNeeds stochastic{
      .arch = {{100, 'a'}, {103, 'a'}}, .further = {{107, 'a'}}, .release = 1208};
  const PtxNeeds fixed_point{
      .arch = {{100, 'a'}, {103, 'a'}, {107, 'a'}, {110, 'a'}, {120, 'a'}, {121, 'a'}},
      .release = 1301};
  const PtxNeeds sm_107f{.arch = {{107, 'f'}}, .release = 1304};
  const PtxNeeds sm_107a{.arch = {{107, 'a'}}, .release = 1304};
  return {
      {integers, integers, none, {"sat"}},
      {integers, {"f16", "f64"}, whole, {"sat"}},
      {integers, {"f32"}, whole, {"ftz", "sat"}},
      {integers, {"bf16"}, whole, {}, sm_90},
      {{"f64"}, integers, directed, {"sat"}},
      {{"f64"}, {"f64"}, none + whole, {"sat"}},
      {{"f64"}, {"f32"}, none, {"ftz", "sat"}},
      {{"f64"}, {"f16"}, none, {"sat"}},
      {{"f64", "f16"}, {"bf16"}, none + directed, {}, sm_90},
      {{"f32"}, integers + Names{"f64"}, directed, {"ftz", "sat"}},
      {{"f32"}, {"f32"}, none + whole, {"ftz", "sat"}},
      {{"f32"}, {"f16"}, none, {"ftz", "sat"}},
      {{"f32"}, {"bf16"}, none + directed, {}, sm_80},
      {{"f32"}, {"bf16"}, none + directed, {"ftz"}, sm_90},
      {{"f16"}, integers + Names{"f64"}, directed, {"sat"}},
      {{"f16"}, {"f16"}, none + whole, {"sat"}},
      {{"f16"}, {"f32"}, directed, {"ftz", "sat"}},
      {{"f16"}, {"f32"}, rn_rz, {"satfinite"}},
      {{"bf16"}, integers + Names{"f64"}, directed, {}, sm_90},
      {{"bf16"}, {"bf16"}, none + whole, {}, sm_90},
      {{"bf16"}, {"f16"}, none + directed, {}, sm_90},
      {{"bf16"}, {"f32"}, directed, {"ftz"}, sm_80},
      {{"f16", "bf16", "f16x2", "bf16x2"}, {"f32"}, rn_rz, clamps, sm_80},
      {{"f16x2", "bf16x2"}, {"f32"}, {"rs"}, clamps, stochastic},
      {{"tf32"}, {"f32"}, {"rna"}, {"satfinite"}, sm_80},
      {{"tf32"}, {"f32"}, rn_rz, {"relu"}, sm_90},
      {{"tf32"}, {"f32"}, rn_rz, clamps, sm_100},
      {fp8, {"f32", "f16x2"}, {"rn"}, {"relu"}, sm_89, "satfinite"},
      {{"f16x2"}, fp8, {"rn"}, {"relu"}, sm_89},
      {fp6_fp4, {"f32"}, {"rn"}, {"relu"}, families, "satfinite"},
      {{"e2m1x2"}, {"f16x2"}, {"rn"}, {"relu"}, families_from(1300), "satfinite"},
      {{"f16x2"}, fp6_fp4, {"rn"}, {"relu"}, families},
      {{"ue8m0x2"}, {"f32", "bf16x2"}, {"rz", "rp"}, {"satfinite"}, families},
      {{"bf16x2"}, {"ue8m0x2"}, {"rn"}, {}, families},
      {quads, {"f32"}, {"rs"}, {"relu"}, stochastic, "satfinite"},
      {{"e2m3x2", "e3m2x2"}, {"f16x2"}, {"rn"}, {"relu"}, families_from(1301), "satfinite"},
      {narrow, {"bf16x2"}, {"rn"}, {"relu"}, families_from(1301), "satfinite"},
      {{"bf16x2"}, narrow, {"rn"}, clamps + Names{n2}, families_from(1302)},
      {{"s2f6x2"}, {"f32", "bf16x2"}, {"rn"}, {"relu", n2}, fixed_point, "satfinite"},
      {{"s2f6x2"}, {"f32", "bf16x2"}, {"rz"}, {"relu", n2}, sm_107a, "satfinite"},
      {{"bf16x2"}, {"s2f6x2"}, {"rn"}, clamps + Names{n2}, fixed_point},
      {{"f16"}, {"f32"}, directed, {}, sm_107f, "pzo"},
      {{"bf16"}, {"f32"}, directed, {"ftz"}, sm_107f, "pzo"},
      {{"f16", "bf16", "f16x2", "bf16x2", "tf32"}, {"f32"}, rn_rz, clamps, sm_107f, "pzo"},
      {narrow, pairs, rn_rz, {"relu", "pzo", n1}, sm_107f, "satfinite"},
      {{"ue5m3x2"}, pairs, {"rp"}, {"satfinite"}, sm_107f},
      {{"ue5m3x2"}, pairs, rn_rz, {"satfinite", n1}, sm_107f},
      {{"f16x2"}, {"ue5m3x2"}, {"rn"}, {}, sm_107f},
      {{"bf16x2"}, {"ue5m3x2"}, {"rn"}, {"satfinite", n2}, sm_107f},
  };
}

const std::vector<PtxRow>& ptx_rows(bool pack) {
  static const std::vector<PtxRow> cvt_rows = make_cvt_rows();
  static const std::vector<PtxRow> pack_rows = {
      {{"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"}, {"s32"}, {""}, {}, {}, "sat"}};
  return pack ? pack_rows : cvt_rows;
}

bool has_name(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// Every name in one column of the table.
Names ptx_column(Names PtxRow::*column) {
  Names all;
  for (const bool pack : {false, true}) {
    for (const PtxRow& row : ptx_rows(pack)) {
      for (const std::string_view name : row.*column) {
        if (!name.empty() && !has_name(all, name)) all.push_back(name);
      }
    }
  }
  return all;
}

bool takes_modifiers(const PtxRow& row, const PtxSyntax& form) {
  return has_name(row.roundings, form.rounding) &&
         std::ranges::all_of(ptx_flags, [&](const PtxFlag& flag) {
           return form.*flag.is_set ? flag.name == row.required || has_name(row.optional, flag.name)
                                    : flag.name != row.required;
         });
}

// "cvt.{rn,rz}[.relu].satfinite.f16.f32"
std::string row_text(const PtxRow& row, const PtxSyntax& form) {
  std::string text = form.pack ? "cvt.pack" : "cvt";
  const bool may_omit = row.roundings.front().empty();
  const auto roundings = std::span(row.roundings).subspan(may_omit ? 1 : 0);
  if (roundings.size() == 1) text += fmt::format(".{}", roundings.front());
  if (roundings.size() > 1) {
    text +=
        fmt::format(fmt::runtime(may_omit ? "[.{{{}}}]" : ".{{{}}}"), fmt::join(roundings, ","));
  }
  for (const std::string_view flag : row.optional) text += fmt::format("[.{}]", flag);
  if (!row.required.empty()) text += fmt::format(".{}", row.required);
  return fmt::format("{}.{}", text, fmt::join(form.types, "."));
}

[[noreturn]] void refuse_form(std::string_view name, std::string_view help) {
  throw InputError(in_quotes(name) + " is not a cvt form", std::string(help));
}

// The rules that are not in the table.
void check_operands(const PtxSyntax& form) {
  const auto refuse = [&](std::string_view help) { refuse_form(ptx_form_name(form), help); };
  const bool needs_carry = form.pack && !form.types[0].ends_with("16");
  if (form.types.size() != (needs_carry ? 3 : 2) || (needs_carry && form.types[2] != "b32")) {
    refuse(fmt::format("it ends in .{}.{}{}", form.types[0], form.types[1],
                       needs_carry ? ".b32" : ""));
  }
  if (!form.sat) return;
  const Format to = find_format(form.types[0]).value_or(Format{});
  const Format from = find_format(form.types[1]).value_or(Format{});
  if (is_integer(to) && is_integer(from) && largest_finite_code(to) >= largest_finite_code(from) &&
      sign_bit(to) >= sign_bit(from)) {
    refuse("nothing can overflow, so .sat is not allowed");
  }
}

}  // namespace

PtxSyntax split_ptx_form(std::string_view name) {
  static const Names roundings = ptx_column(&PtxRow::roundings);
  static const Names types = ptx_column(&PtxRow::to) + Names{"b32"};
  constexpr std::string_view example = "give the instruction alone, such as cvt.rn.f16.f32";
  const std::string lower = in_lower_case(name);
  if (!lower.starts_with("cvt.")) refuse_form(name, example);
  PtxSyntax form;
  form.pack = lower.starts_with("cvt.pack.");
  for (std::string_view rest = std::string_view(lower).substr(form.pack ? 8 : 3); !rest.empty();) {
    const std::string_view part = rest.substr(1, rest.find('.', 1) - 1);
    rest.remove_prefix(part.size() + 1);
    if (const auto* flag = std::ranges::find(ptx_flags, part, &PtxFlag::name);
        flag != ptx_flags.end()) {
      if (form.*flag->is_set) refuse_form(name, fmt::format(".{} is there twice", part));
      form.*flag->is_set = true;
    } else if (has_name(roundings, part)) {
      if (!form.rounding.empty()) refuse_form(name, "it has two rounding modes");
      form.rounding = part;
    } else if (has_name(types, part)) {
      form.types.emplace_back(part);
    } else if (part.find_first_of(" ;") != std::string_view::npos) {
      refuse_form(name, example);
    } else {
      Names known = roundings + types;
      for (const PtxFlag& other : ptx_flags) known.push_back(other.name);
      refuse_form(name, fmt::format("{} is unknown; {}", in_quotes(part), suggest(part, known)));
    }
  }
  if (form.types.size() < 2) refuse_form(name, "it needs a destination type, then a source type");
  return form;
}

std::vector<Arch> all_targets(const PtxNeeds& needs) {
  std::vector<Arch> targets = needs.arch;
  targets.insert(targets.end(), needs.further.begin(), needs.further.end());
  return targets;
}

const PtxNeeds& ptx_needs(const PtxSyntax& form) {
  std::vector<const PtxRow*> same_types;
  for (const PtxRow& row : ptx_rows(form.pack)) {
    if (!has_name(row.to, form.types[0]) || !has_name(row.from, form.types[1])) continue;
    check_operands(form);
    if (takes_modifiers(row, form)) return row.needs;
    same_types.push_back(&row);
  }
  std::string help;
  for (const PtxRow* row : same_types)
    help += (help.empty() ? "use " : " or ") + row_text(*row, form);
  if (help.empty()) help = fmt::format("none converts {} to {}", form.types[1], form.types[0]);
  refuse_form(ptx_form_name(form), help);
}

std::string ptx_form_name(const PtxSyntax& form) {
  std::string name = form.pack ? "cvt.pack" : "cvt";
  if (!form.rounding.empty()) (name += '.') += form.rounding;
  for (const PtxFlag& flag : ptx_flags) {
    if (form.*flag.is_set) (name += '.') += flag.name;
  }
  for (const std::string& type : form.types) (name += '.') += type;
  return name;
}

}  // namespace convcheck
