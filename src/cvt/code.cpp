// A cvt form as the body of a subject.
#include <fmt/core.h>

#include "cvt/form.hpp"
#include "support/resources.hpp"

namespace convcheck {
namespace {

char asm_constraint(int bits) { return bits == 16 ? 'h' : bits == 64 ? 'l' : 'r'; }

// Operand %0 is the result. An 8-bit one passes through a real .b8 register, by mov alone.
std::string ptx_statement(const PtxForm& form) {
  const int values = form.contract.lane_count / form.operands.front().lanes;
  const bool byte_in = form.operands.front().bits == 8;
  const bool byte_out = form.result_bits == 8;
  std::string sources = byte_in ? "a" : "%1";
  for (int i = 2; i <= static_cast<int>(form.operands.size()); ++i) {
    sources += fmt::format(", %{}", i);
    if (i == 4 && values == 4) sources = fmt::format("{{{}}}", sources);
  }
  std::string cvt = fmt::format("{} {}, {};", form.name, byte_out ? "d" : "%0", sources);
  if (!byte_in && !byte_out) return cvt;
  return fmt::format(R"({{ .reg .b8 a, d, rest<3>;\n{}{}\n{}}})",
                     byte_in ? R"(mov.b32 {a, rest0, rest1, rest2}, %1;\n)" : "", cvt,
                     byte_out ? "mov.b32 %0, {d, d, d, d}; " : "");
}

std::string asm_inputs(const PtxForm& form) {
  static const std::string_view input = resource("kernels/templates/ptx_input.cu.in");
  std::string inputs;
  int values_left = form.contract.lane_count / form.operands.front().lanes;
  for (const PtxOperand& operand : form.operands) {
    const bool is_value = operand.role == PtxOperand::Role::value;
    if (!inputs.empty()) inputs += ", ";
    inputs +=
        fmt::format(fmt::runtime(input), fmt::arg("constraint", asm_constraint(operand.bits)),
                    fmt::arg("bits", operand.bits), fmt::arg("array", is_value ? "src" : "rbits"),
                    fmt::arg("index", is_value ? --values_left : 0));
  }
  return inputs;
}

}  // namespace

Code ptx_code(const PtxForm& form) {
  static const std::string_view registers = resource("kernels/templates/ptx_registers.cuh");
  static const std::string_view cvt = resource("kernels/templates/ptx_cvt.cu.in");
  Code code{.preamble = std::string(registers), .compiler = Compiler::nvrtc};
  if (form.operands.back().role == PtxOperand::Role::carry) {
    code.body = fmt::format(fmt::runtime(resource("kernels/templates/ptx_pack.cu.in")),
                            fmt::arg("form", form.name),
                            fmt::arg("packed_bits", 2 * width(target(form.contract.conversion))));
  } else {
    code.body = fmt::format(fmt::runtime(cvt), fmt::arg("bits", form.result_bits),
                            fmt::arg("statement", ptx_statement(form)),
                            fmt::arg("constraint", asm_constraint(form.result_bits)),
                            fmt::arg("inputs", asm_inputs(form)));
  }
  return code;
}

}  // namespace convcheck
