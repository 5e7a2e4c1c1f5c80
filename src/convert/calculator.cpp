#include "convert/calculator.hpp"

#include <fmt/format.h>

#include "convert/explanation.hpp"
#include "cvt/form.hpp"
#include "harness/random_bits.hpp"
#include "support/error.hpp"
#include "support/json_document.hpp"
#include "text/values.hpp"

namespace convcheck {
namespace {

void append_pattern_line(std::string& out, const Format& format, u64 code) {
  char text[longest_pattern + 1];
  char* const end = write_pattern(text, format, code);
  *end = '\n';
  out.append(text, end + 1 - text);
}

Calculator pair_calculator(const ConvertRequest& request, bool bits) {
  const auto answer = [request, bits](std::span<const std::string_view> words, std::string& out) {
    const Conversion& conversion = request.conversion;
    const u64 code = parse_value(conversion.from, words[0]);
    const u64 word = request.random_bits == 0 ? 0 : parse_value(formats::u32, words[1]);
    const u32 random = aligned_random(request, static_cast<u32>(word));
    if (bits) {
      append_pattern_line(out, target(conversion), convert(conversion, code, random).code);
    } else {
      out += explain_conversion(conversion, code, random);
    }
  };
  if (request.random_bits == 0) return {1, "one value", answer};
  return {2, "a value and its random bits", answer};
}

Format register_format(int bits) { return {.integer_bits = bits, .is_signed = false}; }

u64 read_register(const PtxForm& form, const PtxOperand& operand, std::string_view word) {
  const bool is_scale = operand.role == PtxOperand::Role::scale;
  if (operand.role != PtxOperand::Role::value && !is_scale) return parse_value(formats::u32, word);
  if (operand.lanes == 1)
    return parse_value(is_scale ? formats::e8m0 : form.contract.conversion.from, word);
  if (!is_pattern(word)) {
    throw InputError(fmt::format("{} is not a bit pattern, which a register of {} lanes needs",
                                 in_quotes(word), operand.lanes));
  }
  return parse_value(register_format(operand.bits), word);
}

std::string explain_lane(const Contract& contract, int lane, u64 code, u32 rbits,
                         Operands operands) {
  Conversion conversion = contract.conversion;
  std::string scaling;
  if (adjusts(contract.adjustment)) {
    const Pending pending = before_last_step(conversion, contract.adjustment, code, operands);
    scaling = labelled_value(conversion.from, code) +
              (is_integer(target(conversion)) ? ", scaled to 64ths, is " : ", scaled, is ");
    conversion.from = formats::f64;
    code = finish(pending, {.to = formats::f64}, 0).code;
  }
  if (contract.nan == NanRule::pattern && is_nan(conversion.from, code)) {
    return fmt::format("{}{} -> {}\n  the PTX manual states this result for NaN\n", scaling,
                       labelled_value(conversion.from, code),
                       labelled_value(target(conversion), contract.nan_pattern));
  }
  return scaling + explain_conversion(conversion, code, addend(contract, lane, rbits).best);
}

// In the order of the operands, which is from the highest lane down.
std::string explain_lanes(const PtxForm& form, std::span<const u64> registers) {
  const Contract& contract = form.contract;
  const bool has_rbits = form.operands.back().role == PtxOperand::Role::rbits;
  const u32 rbits = has_rbits ? static_cast<u32>(registers.back()) : 0;
  std::string text;
  int lane = contract.lane_count;
  for (std::size_t i = 0; lane > 0; ++i) {
    const PtxOperand& operand = form.operands[i];
    for (int part = operand.lanes - 1; part >= 0; --part) {
      const u64 code = (registers[i] >> (part * operand.bits / operand.lanes)) &
                       code_mask(contract.conversion.from);
      --lane;
      if (contract.lane_count > 1) text += fmt::format("lane {}: ", lane);
      text += explain_lane(contract, lane, code, rbits, ptx_lane_operands(form, registers, lane));
    }
  }
  return text;
}

Calculator ptx_calculator(const PtxForm& form, bool bits) {
  if (!form.unknown_meaning.empty()) throw InputError(form.unknown_meaning);
  const auto answer = [form, bits, registers = std::vector<u64>(form.operands.size())](
                          std::span<const std::string_view> words, std::string& out) mutable {
    for (std::size_t i = 0; i < words.size(); ++i) {
      registers[i] = read_register(form, form.operands[i], words[i]);
    }
    if (!bits) out += form.name + " gives ";
    append_pattern_line(out, register_format(form.result_bits), ptx_result(form, registers));
    if (!bits) out += explain_lanes(form, registers);
  };
  const std::size_t count = form.operands.size();
  return {count,
          fmt::format("the {} source operand{} of {}", count, count == 1 ? "" : "s", form.name),
          answer};
}

}  // namespace

Calculator make_calculator(const ConvertOptions& options) {
  return options.ptx.empty() ? pair_calculator(read_request(options), options.bits)
                             : ptx_calculator(parse_ptx_form(options.ptx), options.bits);
}

}  // namespace convcheck
