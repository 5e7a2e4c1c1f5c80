#include "kernel/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

#include "keys/subject_keys.hpp"

namespace convcheck {
namespace {

constexpr Parameter wide_integer{8, Parameter::Type::integer};

template <class Number>
std::optional<Number> parse_whole(const std::string& text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

// Nothing if it does not fit.
std::optional<u64> literal_bits(const std::string& number, const Parameter& parameter) {
  const bool has_point = number.find_first_of(".eE") != std::string::npos;
  if (parameter.type == Parameter::Type::real ||
      (parameter.type == Parameter::Type::unknown && has_point)) {
    if (const auto value = parse_whole<float>(number); value && parameter.bytes == 4)
      return std::bit_cast<u32>(*value);
    if (const auto value = parse_whole<double>(number); value && parameter.bytes == 8)
      return std::bit_cast<u64>(*value);
    return std::nullopt;
  }
  if (parameter.bytes > 8 || parameter.bytes < 1) return std::nullopt;
  const u64 mask = low_bits(8 * parameter.bytes);
  if (const auto value = parse_whole<u64>(number); value && *value <= mask) return value;
  const auto value = parse_whole<std::int64_t>(number);
  if (value && *value < 0 && ~static_cast<u64>(*value) <= mask / 2) return static_cast<u64>(*value);
  return std::nullopt;
}

u64 real_bits(double value, const Parameter& parameter) {
  return parameter.bytes == 8 ? std::bit_cast<u64>(value)
                              : std::bit_cast<u32>(static_cast<float>(value));
}

// As C++ lays it out.
struct StructLayout {
  std::vector<int> offsets;
  int bytes = 0;
  int align = 1;
};

StructLayout layout_of(const Term& aggregate);

Parameter member_parameter(const Term& member) {
  if (member.quantity == Quantity::structure) return {layout_of(member).bytes};
  if (member.type.empty()) return wide_integer;
  return {std::stoi(member.type.substr(1)) / 8,
          member.type.front() == 'f' ? Parameter::Type::real : Parameter::Type::integer};
}

StructLayout layout_of(const Term& aggregate) {
  StructLayout layout;
  for (const Term& member : aggregate.items) {
    const int bytes = member_parameter(member).bytes;
    const int align = member.quantity == Quantity::structure ? layout_of(member).align : bytes;
    layout.offsets.push_back(static_cast<int>(round_up(layout.bytes, align)));
    layout.bytes = layout.offsets.back() + bytes;
    layout.align = std::max(layout.align, align);
  }
  layout.bytes = static_cast<int>(round_up(layout.bytes, layout.align));
  return layout;
}

std::string member_misfit(const Term& aggregate, const ArrayRules& rules) {
  for (const Term& member : aggregate.items) {
    const std::string cause = argument_misfit(member, member_parameter(member), rules);
    if (!cause.empty()) return fmt::format("in {}, {}", spaced_json(term_json(member)), cause);
  }
  return "";
}

// Calls `use` with each count in the argument, and the type that it is passed in.
template <class Use>
void for_each_count(const Term& term, const Parameter& parameter, Use use) {
  if (is_count(term.quantity)) use(term, parameter);
  for (const Term& item : term.items) for_each_count(item, member_parameter(item), use);
}

class ArgumentWriter {
 public:
  ArgumentWriter(const Case& subject_case, const Arrays& arrays, const ArgumentPlaces& places)
      : case_(subject_case), arrays_(arrays), places_(places) {}

  std::vector<std::byte> bytes_of(const Term& term, const Parameter& parameter) const {
    if (term.quantity == Quantity::structure) return members_of(term);
    const u64 bits = bits_of(term, parameter);
    const auto low_bytes = std::as_bytes(std::span(&bits, 1)).first(parameter.bytes);
    return {low_bytes.begin(), low_bytes.end()};
  }

 private:
  std::vector<std::byte> members_of(const Term& aggregate) const {
    const StructLayout layout = layout_of(aggregate);
    std::vector<std::byte> bytes(layout.bytes);
    for (size_t i = 0; i < aggregate.items.size(); ++i) {
      const Term& member = aggregate.items[i];
      std::ranges::copy(bytes_of(member, member_parameter(member)), &bytes[layout.offsets[i]]);
    }
    return bytes;
  }

  u64 address_of(const PlacedArray& array) const {
    return reinterpret_cast<u64>(places_.of_array(array));
  }

  u64 address_of_copy(std::span<const std::byte> bytes) const {
    return reinterpret_cast<u64>(places_.of_copy(bytes));
  }

  u64 bits_of(const Term& term, const Parameter& parameter) const {
    const bool is_real = parameter.type == Parameter::Type::real;
    const Operands operands = arrays_.operands;
    switch (term.quantity) {
      case Quantity::src: return address_of(arrays_.src);
      case Quantity::dst: return address_of(arrays_.dst);
      case Quantity::rbits: return address_of(arrays_.rbits.value());
      case Quantity::block_scales: return address_of(arrays_.block_scales.value());
      case Quantity::literal: return literal_bits(term.number, parameter).value();
      case Quantity::list:
      case Quantity::structure:
      case Quantity::pointer: return address_of_copy(members_of(term));
      case Quantity::scale:
        if (may_be_pointer(parameter))
          return address_of_copy(bytes_of(term, {4, Parameter::Type::real}));
        return parameter.bytes == 4 ? operands.scale
                                    : real_bits(std::bit_cast<float>(operands.scale), parameter);
      case Quantity::zero_point:
        // Any narrower integer is the start of a wide one.
        if (is_followed(parameter)) {
          return address_of_copy(bytes_of(term, parameter.type == Parameter::Type::real_address
                                                    ? Parameter{4, Parameter::Type::real}
                                                    : wide_integer));
        }
        return is_real ? real_bits(operands.zero_point, parameter)
                       : static_cast<u64>(operands.zero_point);
      case Quantity::n:
      case Quantity::rows:
      case Quantity::cols:
      case Quantity::src_stride:
      case Quantity::dst_stride: break;
    }
    return count_of(term, case_, arrays_.shape);
  }

  const Case& case_;
  const Arrays& arrays_;
  const ArgumentPlaces& places_;
};

}  // namespace

std::string argument_misfit(const Term& term, const Parameter& parameter, const ArrayRules& rules) {
  const bool takes_integers = parameter.type != Parameter::Type::real;
  if (parameter.bytes > 8 && term.quantity != Quantity::structure)
    return R"(a struct is written as {"struct": [{"u32": 1}, {"i64": "n"}, "src"]})";
  switch (term.quantity) {
    case Quantity::literal:
      return literal_bits(term.number, parameter) ? "" : "that number does not fit";
    case Quantity::structure: {
      const int bytes = layout_of(term).bytes;
      return bytes == parameter.bytes ? member_misfit(term, rules)
                                      : fmt::format("this struct has {}", bytes);
    }
    case Quantity::src:
    case Quantity::dst:
    case Quantity::rbits:
    case Quantity::block_scales:
    case Quantity::list:
    case Quantity::pointer:
      return takes_integers && parameter.bytes == 8 ? member_misfit(term, rules)
                                                    : "a pointer has 8";
    case Quantity::scale:
      return may_be_pointer(parameter) || parameter.type == Parameter::Type::real ||
                     (parameter.type == Parameter::Type::unknown && parameter.bytes == 4)
                 ? ""
                 : "a scale is a float, or a pointer to one";
    case Quantity::zero_point: return "";
    case Quantity::n:
    case Quantity::rows:
    case Quantity::cols:
    case Quantity::src_stride:
    case Quantity::dst_stride: break;
  }
  if (!takes_integers || (parameter.bytes != 4 && parameter.bytes != 8))
    return "a count is an integer of 4 or 8";
  return parameter.bytes == 4 && rules.large / term.divisor > UINT32_MAX
             ? "the \"large\" length does not fit"
             : "";
}

u64 count_of(const Term& term, const Case& subject_case, const Shape& shape) {
  const ArrayRules& rules = array_rules(subject_case.subject);
  const auto divided = [&](u64 count) { return (count + term.divisor - 1) / term.divisor; };
  const auto stride = [&](u64 gap, int call_bits) {
    if (!term.in_bytes) return divided(shape.cols + gap);
    return ((shape.cols + gap) * call_bits / subject_case.contract.lane_count + 7) / 8;
  };
  if (term.quantity == Quantity::n) return divided(shape.length());
  if (term.quantity == Quantity::rows) return divided(shape.rows);
  if (term.quantity == Quantity::cols) return divided(shape.cols);
  if (term.quantity == Quantity::src_stride) return stride(shape.src_gap, rules.src_bits);
  if (term.quantity == Quantity::dst_stride) return stride(shape.dst_gap, rules.dst_bits);
  return literal_bits(term.number, wide_integer).value();
}

bool has_64_bit_length(const Case& subject_case, std::span<const Parameter> parameters,
                       const Shape& shape) {
  bool has_wide_length = false;
  bool all_fit = true;
  for (size_t i = 0; i < parameters.size(); ++i) {
    for_each_count(as<KernelSubject>(subject_case.subject)->args[i], parameters[i],
                   [&](const Term& count, const Parameter& type) {
                     has_wide_length |= type.bytes == 8 && count.quantity <= Quantity::cols;
                     all_fit &=
                         type.bytes == 8 || count_of(count, subject_case, shape) <= INT32_MAX;
                   });
  }
  return has_wide_length && all_fit;
}

std::vector<std::byte> argument_bytes(const Term& term, const Parameter& parameter,
                                      const Case& subject_case, const Arrays& arrays,
                                      const ArgumentPlaces& places) {
  return ArgumentWriter(subject_case, arrays, places).bytes_of(term, parameter);
}

}  // namespace convcheck
