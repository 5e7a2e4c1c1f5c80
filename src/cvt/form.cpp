#include "cvt/form.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

#include "cases/layout.hpp"
#include "cvt/scales.hpp"
#include "harness/expectation.hpp"
#include "harness/fields.hpp"
#include "text/names.hpp"

namespace convcheck {
namespace {

struct PtxType {
  Format format;
  int lanes = 1;
};

PtxType read_ptx_type(std::string_view name) {
  const int lanes = name.ends_with("x4") ? 4 : name.ends_with("x2") ? 2 : 1;
  if (name == fixed_point_type) return {formats::i8, lanes};
  const std::optional<Format> format = find_format(name.substr(0, name.find('x')));
  if (!format) throw std::logic_error("no format for the PTX type " + std::string(name));
  return {*format, lanes};
}

Step ptx_step(const PtxSyntax& syntax, const Format& from, const Format& to) {
  Step step{.to = to, .relu = syntax.relu, .positive_zero = syntax.pzo};
  // With no mode a form is exact, but for f16 and bf16, where GPUs round to nearest.
  step.rounding = find_rounding(syntax.rounding).value_or(Rounding::nearest_even);
  step.saturation = default_saturation(from, to);
  if (syntax.sat) step.saturation = is_integer(to) ? Saturation::finite : Saturation::unit;
  if (syntax.satfinite) step.saturation = Saturation::finite;
  step.integral = syntax.rounding.ends_with('i') && !is_integer(to);
  set_ftz(from, step, syntax.ftz);
  return step;
}

// Where the target has no NaN, the manual still says what one gives.
void set_ptx_nan_rule(const PtxSyntax& syntax, Contract& contract) {
  const Format& from = contract.conversion.from;
  const Format& to = target(contract.conversion);
  if (!has_nan(from) || has_nan(to)) return;
  contract.nan = NanRule::pattern;
  if (syntax.satfinite) {
    contract.nan_pattern = largest_finite_code(to);
  } else if (width(from) == 64 || width(to) == 64) {
    contract.nan_pattern = u64{1} << (width(to) - 1);
  }
}

// The question that the manual and CUDA's headers leave open; empty if there is none.
std::string_view open_question(const PtxSyntax& syntax, const Format& to) {
  if (syntax.types[0] == fixed_point_type && !syntax.relu)
    return "whether negative results stop at -2 or at -127/64";
  if (syntax.one_scale && to.is_signed && !syntax.relu && !syntax.pzo)
    return "whether a flushed subnormal input keeps its sign";
  if (syntax.one_scale && !syntax.satfinite && syntax.rounding == "rz")
    return "whether a quotient beyond f32's range gives NaN or the largest value";
  if (syntax.pzo && syntax.ftz) return "whether .pzo holds beside .ftz, where ptxas drops it";
  return {};
}

}  // namespace

PtxForm parse_ptx_form(std::string_view name) {
  const PtxSyntax syntax = split_ptx_form(name);
  PtxForm form{.name = ptx_form_name(syntax), .needs = ptx_needs(syntax)};
  const PtxType to = read_ptx_type(syntax.types[0]);
  const PtxType from = read_ptx_type(syntax.types[1]);
  const int lanes = syntax.pack ? 2 : to.lanes;
  const Step step = ptx_step(syntax, from.format, to.format);

  form.contract = dense_contract({.from = from.format, .steps = {step}}, lanes);
  set_ptx_nan_rule(syntax, form.contract);
  set_ptx_scales(syntax, form.contract);
  form.result_bits = syntax.pack ? 32 : lanes * stored_bits(to.format);
  form.operands.assign(lanes / from.lanes, {PtxOperand::Role::value,
                                            from.lanes * stored_bits(from.format), from.lanes});
  if (syntax.types.size() == 3) form.operands.push_back({PtxOperand::Role::carry});
  if (step.rounding == Rounding::stochastic) {
    form.operands.push_back({PtxOperand::Role::rbits});
    form.contract.random = RandomLayout::ptx;
    share_random_words(form.contract, lanes);
  }
  if (syntax.one_scale) form.operands.push_back({PtxOperand::Role::scale, 8, 1});
  if (syntax.two_scales) form.operands.push_back({PtxOperand::Role::scale, 16, 2});
  if (const std::string_view question = open_question(syntax, to.format); !question.empty()) {
    form.unknown_meaning = fmt::format(
        "the meaning of {} is not known: the PTX manual does not say {}", form.name, question);
  }
  return form;
}

Operands ptx_lane_operands(const PtxForm& form, std::span<const u64> registers, int lane) {
  const PtxOperand& last = form.operands.back();
  if (last.role != PtxOperand::Role::scale) return {};
  const u64 code = registers.back() >> (8 * (lane % last.lanes)) & 0xff;
  return {.scale = f32_scale(form.contract.conversion, code)};
}

u64 ptx_result(const PtxForm& form, std::span<const u64> registers) {
  const Contract& contract = form.contract;
  std::array<u32, 4> src{};
  int filled = 0;
  u32 random = 0;
  u64 result = 0;
  for (size_t i = form.operands.size(); i-- > 0;) {
    const PtxOperand& operand = form.operands[i];
    switch (operand.role) {
      case PtxOperand::Role::value:
        write_field(src.data(), filled, operand.bits, registers[i]);
        filled += operand.bits;
        break;
      case PtxOperand::Role::rbits: random = static_cast<u32>(registers[i]); break;
      case PtxOperand::Role::carry:
        result = static_cast<u32>(registers[i] << 2 * width(target(contract.conversion)));
        break;
      case PtxOperand::Role::scale: break;
    }
  }
  for (int i = 0; i < contract.lane_count; ++i) {
    const Lane& lane = contract.lanes[i];
    const u64 code = read_field(src.data(), lane.src_at, width(contract.conversion.from));
    const Expected<u64> expected =
        expect<u64>(contract, i, code, random, ptx_lane_operands(form, registers, i));
    // A NaN that comes of the scale gives what a NaN input does.
    const bool lost_nan = expected.demand == Demand::nothing;
    result |= (lost_nan ? contract.nan_pattern : expected.code) << lane.dst_at;
  }
  return result;
}

}  // namespace convcheck
