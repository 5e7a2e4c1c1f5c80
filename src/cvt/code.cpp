// A cvt form as the body of a subject.
#include <fmt/core.h>

#include "cvt/form.hpp"
#include "cvt/scales.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

char asm_constraint(int bits) { return bits == 16 ? 'h' : bits == 64 ? 'l' : 'r'; }

// Operand %0 is the result. An 8-bit one passes through a real .b8 register, by mov alone.
std::string ptx_statement(const PtxForm& form) {
  const int values = form.contract.lane_count / form.operands.front().lanes;
  const bool byte_out = form.result_bits == 8;
  std::string sources;
  std::string byte_in;  // No form has two 8-bit sources.
  for (int i = 1; i <= static_cast<int>(form.operands.size()); ++i) {
    const bool is_byte = form.operands[i - 1].bits == 8;
    if (is_byte) byte_in = fmt::format(R"(mov.b32 {{a, rest0, rest1, rest2}}, %{};\n)", i);
    if (i > 1) sources += ", ";
    sources += is_byte ? "a" : fmt::format("%{}", i);
    if (i == 4 && values == 4) sources = fmt::format("{{{}}}", sources);
  }
  std::string cvt = fmt::format("{} {}, {};", form.name, byte_out ? "d" : "%0", sources);
  if (byte_in.empty() && !byte_out) return cvt;
  return fmt::format(R"({{ .reg .b8 a, d, rest<3>;\n{}{}\n{}}})", byte_in, cvt,
                     byte_out ? "mov.b32 %0, {d, d, d, d}; " : "");
}

std::string asm_inputs(const PtxForm& form) {
  static const std::string_view input = resource("kernels/templates/ptx_input.cu.in");
  std::string inputs;
  int values_left = form.contract.lane_count / form.operands.front().lanes;
  for (const PtxOperand& operand : form.operands) {
    const bool is_value = operand.role == PtxOperand::Role::value;
    const char* other_array = operand.role == PtxOperand::Role::scale ? "&scales" : "rbits";
    if (!inputs.empty()) inputs += ", ";
    inputs += fmt::format(fmt::runtime(input), fmt::arg("constraint", asm_constraint(operand.bits)),
                          fmt::arg("bits", operand.bits),
                          fmt::arg("array", is_value ? "src" : other_array),
                          fmt::arg("index", is_value ? --values_left : 0));
  }
  return inputs;
}

}  // namespace

Code ptx_code(const PtxForm& form) {
  static const std::string_view registers = resource("kernels/templates/ptx_registers.cuh");
  static const std::string_view scales = resource("kernels/templates/cvt_scales.cuh");
  static const std::string_view cvt = resource("kernels/templates/ptx_cvt.cu.in");
  static const std::string_view scaled_cvt = resource("kernels/templates/cvt_scaled.cu.in");
  const PtxOperand& last = form.operands.back();
  Code code{.preamble = std::string(registers), .compiler = Compiler::nvrtc};
  if (last.role == PtxOperand::Role::carry) {
    code.body = fmt::format(fmt::runtime(resource("kernels/templates/ptx_pack.cu.in")),
                            fmt::arg("form", form.name),
                            fmt::arg("packed_bits", 2 * width(target(form.contract.conversion))));
  } else {
    const bool is_scaled = last.role == PtxOperand::Role::scale;
    if (is_scaled) code.preamble += scales;
    code.body = fmt::format(fmt::runtime(is_scaled ? scaled_cvt : cvt),
                            fmt::arg("bits", form.result_bits), fmt::arg("scale_count", last.lanes),
                            fmt::arg("shift", scale_shift(form.contract.conversion)),
                            fmt::arg("statement", ptx_statement(form)),
                            fmt::arg("constraint", asm_constraint(form.result_bits)),
                            fmt::arg("inputs", asm_inputs(form)));
  }
  return code;
}

}  // namespace convcheck
