#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "cases/layout.hpp"
#include "keys/subject_keys.hpp"

namespace convcheck {
namespace {

constexpr std::int64_t longest_array = std::int64_t{1} << 36;
// Past 2^31 by whole blocks and by a tail.
constexpr u64 usual_large_length = (1ULL << 31) + (1 << 16) + 37;

ArrayRules& rules_of(Subject& subject) { return arrays_of(subject)->rules; }

Key<Subject> count_key(std::string_view name, u64 ArrayRules::*field, std::int64_t least) {
  return {.name = name,
          .read =
              [=](const JsonValue& value, Subject& s) {
                rules_of(s).*field = static_cast<u64>(value.integer(least, largest_multiple));
              },
          .write =
              [=](const Subject& s) {
                return only_if(array_rules(s).*field != ArrayRules{}.*field, array_rules(s).*field);
              }};
}

Key<Subject> flag_key(std::string_view name, bool ArrayRules::*field) {
  return {.name = name,
          .read = [=](const JsonValue& value, Subject& s) { rules_of(s).*field = value.boolean(); },
          .write = [=](const Subject& s) { return only_if(array_rules(s).*field, true); }};
}

void read_align(const JsonValue& value, Subject& subject) {
  const u64 align = rules_of(subject).align = static_cast<u64>(value.integer(1, 256));
  if (!std::has_single_bit(align)) value.fail("an alignment is a power of two, in bytes");
}

void read_large(const JsonValue& value, Subject& subject) {
  ArrayRules& rules = rules_of(subject);
  if (value.kind != JsonValue::Kind::boolean) {
    rules.large = static_cast<u64>(value.integer(1, longest_array));
  } else if (value.boolean()) {
    rules.large = usual_large_length;
  }
  rules.never_large = rules.large == 0;
}

Json large_json(const Subject& subject) {
  const ArrayRules& rules = array_rules(subject);
  return rules.never_large ? Json(false) : only_if(rules.large != 0, rules.large);
}

void read_function_name(const JsonValue& value, Subject& subject) {
  ArraySubject& function = *arrays_of(subject);
  const std::string& text = value.string();
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == text.size()) {
    value.fail(in_quotes(text) + " does not name a function", R"(write it as "casts.py:to_half")");
  }
  function.file = text.substr(0, colon);
  function.name = text.substr(colon + 1);
}

// Places one array's lanes unless the case has, and returns the bits from call to call.
int lay_out(const JsonValue* stated, const Format& format, int Lane::*at, Case& into) {
  Contract& contract = into.contract;
  const auto* function = as<PythonSubject>(into.subject);
  const int item_bits = function != nullptr ? 8 * item_bytes(format) : 8;
  const std::span lanes(contract.lanes, contract.lane_count);
  if (stated != nullptr) {
    const int end = std::ranges::max(lanes, {}, at).*at + width(format);
    return (end + item_bits - 1) / item_bits * item_bits;
  }
  // NumPy and its kin give the narrowest formats a byte each; PyTorch packs them.
  const bool packs = function == nullptr ||
                     (function->framework == Framework::torch && 8 % stored_bits(format) == 0);
  const int bits = packs ? stored_bits(format) : item_bits;
  for (int lane = 0; lane < contract.lane_count; ++lane)
    lanes[lane].*at = lane * bits + format.padding_bits;
  return bits * contract.lane_count;
}

void lay_out_arrays(const JsonValue& entry, Case& into) {
  Contract& contract = into.contract;
  ArrayRules& rules = rules_of(into.subject);
  const JsonValue* src_at = entry.find("src_at");
  const JsonValue* dst_at = entry.find("dst_at");
  rules.src_bits = lay_out(src_at, contract.conversion.from, &Lane::src_at, into);
  rules.dst_bits = lay_out(dst_at, target(contract.conversion), &Lane::dst_at, into);
  contract.src_words = words_for(rules.src_bits);
  contract.dst_words = words_for(rules.dst_bits);
  if (rules.src_bits > 16 && rules.src_bits % 8 != 0) {
    entry.fail(fmt::format("a call's source would take {} bits of the array", rules.src_bits),
               R"(choose "lanes" so that it takes whole bytes)");
  }
  const auto lanes = static_cast<u64>(contract.lane_count);
  const auto is_evenly_spaced = [&](int Lane::*at, int call_bits, const Format& format) {
    const int step = call_bits / contract.lane_count;
    for (int lane = 0; lane < contract.lane_count; ++lane) {
      const int offset = contract.lanes[lane].*at - lane * step;
      if (offset < 0 || offset + width(format) > step) return false;
    }
    return call_bits % contract.lane_count == 0;
  };
  // Otherwise an array cannot end within a call.
  if (!is_evenly_spaced(&Lane::src_at, rules.src_bits, contract.conversion.from) ||
      !is_evenly_spaced(&Lane::dst_at, rules.dst_bits, target(contract.conversion))) {
    rules.multiple_of = std::lcm(rules.multiple_of, lanes);
  }
  if (as<PythonSubject>(into.subject) != nullptr) {
    rules.multiple_of = std::lcm(rules.multiple_of, elements_in_whole_bytes(rules, contract));
  }
}

}  // namespace

const Keys<Subject>& array_rule_keys() {
  static const Keys<Subject> keys{{.name = "align",
                                   .read = read_align,
                                   .write =
                                       [](const Subject& s) {
                                         return only_if(array_rules(s).align != 0,
                                                        array_rules(s).align);
                                       }},
                                  count_key("multiple_of", &ArrayRules::multiple_of, 1),
                                  count_key("min_length", &ArrayRules::min_length, 0),
                                  {.name = "large", .read = read_large, .write = large_json}};
  return keys;
}

const Keys<Subject>& python_keys() {
  static const Keys<Subject> own{
      {.name = "python",
       .read = read_function_name,
       .write = [](const Subject& s) { return arrays_of(s)->file + ':' + arrays_of(s)->name; }},
      {.name = "array",
       .read =
           [](const JsonValue& value, Subject& s) {
             std::get<PythonSubject>(s.kind).framework = read_word<Framework>(value);
           },
       .write = [](const Subject& s) { return word(as<PythonSubject>(s)->framework); },
       .need = always(R"(say what the function takes: "numpy", "torch", "jax" or "cupy")")},
      flag_key("contiguous", &ArrayRules::contiguous),
      flag_key("rows", &ArrayRules::has_rows)};
  static const Keys<Subject> keys = joined({own, array_rule_keys()});
  return keys;
}

void fit_arrays(const JsonValue& entry, Case& into) {
  lay_out_arrays(entry, into);
  if (auto* kernel = std::get_if<KernelSubject>(&into.subject.kind))
    fit_kernel(entry.at("subject"), into, *kernel);
}

}  // namespace convcheck
