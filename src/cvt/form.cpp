#include "cvt/form.hpp"

#include <array>
#include <stdexcept>

#include "cases/layout.hpp"
#include "cvt/syntax.hpp"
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
  const std::optional<Format> format = find_format(name.substr(0, name.find('x')));
  if (!format) throw std::logic_error("no format for the PTX type " + std::string(name));
  return {*format, lanes};
}

Step ptx_step(const PtxSyntax& syntax, const Format& from, const Format& to) {
  Step step{.to = to, .relu = syntax.relu};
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
void set_ptx_nan_rule(Contract& contract) {
  const Format& from = contract.conversion.from;
  const Format& to = target(contract.conversion);
  if (!has_nan(from) || has_nan(to)) return;
  contract.nan = NanRule::pattern;
  if (!is_integer(to)) {
    contract.nan_pattern = largest_finite_code(to);
  } else if (width(from) == 64 || width(to) == 64) {
    contract.nan_pattern = u64{1} << (width(to) - 1);
  }
}

}  // namespace

PtxForm parse_ptx_form(std::string_view name) {
  const PtxSyntax syntax = split_ptx_form(name);
  PtxForm form{.name = ptx_form_name(syntax), .arch = least_architectures(syntax)};
  const PtxType to = read_ptx_type(syntax.types[0]);
  const PtxType from = read_ptx_type(syntax.types[1]);
  const int lanes = syntax.pack ? 2 : to.lanes;
  const Step step = ptx_step(syntax, from.format, to.format);

  form.contract = dense_contract({.from = from.format, .steps = {step}}, lanes);
  set_ptx_nan_rule(form.contract);
  form.result_bits = syntax.pack ? 32 : lanes * stored_bits(to.format);
  form.operands.assign(lanes / from.lanes, {PtxOperand::Role::value,
                                            from.lanes * stored_bits(from.format), from.lanes});
  if (syntax.types.size() == 3) form.operands.push_back({PtxOperand::Role::carry});
  if (step.rounding == Rounding::stochastic) {
    form.operands.push_back({PtxOperand::Role::rbits});
    form.contract.random = RandomLayout::ptx;
    share_random_words(form.contract, lanes);
  }
  return form;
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
    }
  }
  for (int i = 0; i < contract.lane_count; ++i) {
    const Lane& lane = contract.lanes[i];
    const u64 code = read_field(src.data(), lane.src_at, width(contract.conversion.from));
    result |= expect<u64>(contract, i, code, random).code << lane.dst_at;
  }
  return result;
}

}  // namespace convcheck
