#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <functional>
#include <numeric>

#include "cases/layout.hpp"
#include "cases/read_case.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

constexpr std::int64_t largest_multiple = 1 << 20;
constexpr std::int64_t longest_array = std::int64_t{1} << 36;
// Past 2^31 by whole blocks and by a tail.
constexpr u64 usual_large_length = (1ULL << 31) + (1 << 16) + 37;
constexpr u32 usual_block = 256;
constexpr u32 largest_block = 1024;

Quantity read_quantity(const JsonValue& value, const std::string& name) {
  if (name == "in" || name == "input") return Quantity::src;
  if (name == "out" || name == "output") return Quantity::dst;
  if (name == "count" || name == "numel" || name == "length") return Quantity::n;
  if (const auto quantity = find_word<Quantity>(name)) return *quantity;
  value.fail("unknown quantity " + in_quotes(value.text),
             suggest(name, words<Quantity>) + "; a number stands for itself");
}

Term read_named_term(const JsonValue& value) {
  std::string text = in_lower_case(value.string());
  std::erase(text, ' ');
  const size_t slash = text.find('/');
  std::string name = text.substr(0, slash);
  const bool in_bytes = name.ends_with("_stride_bytes");
  if (in_bytes) name.resize(name.rfind('_'));
  Term term{.quantity = read_quantity(value, name), .in_bytes = in_bytes};
  if (slash == std::string::npos) return term;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + slash + 1, end, term.divisor);
  if (!is_count(term.quantity) || in_bytes || parsed.ptr != end || parsed.ec != std::errc{} ||
      term.divisor == 0 || term.divisor > largest_multiple) {
    value.fail(
        fmt::format(
            "only a count can be divided, and only one of elements, by a whole number from 1 to {}",
            largest_multiple),
        R"(write it as "n/4")");
  }
  return term;
}

Term read_count_term(const JsonValue& value, std::int64_t least, std::int64_t most) {
  if (value.kind != JsonValue::Kind::string)
    return {.number = std::to_string(value.integer(least, most))};
  Term term = read_named_term(value);
  if (!is_count(term.quantity)) {
    value.fail(in_quotes(value.text) + " is not a count",
               R"(use a number, or such as "n/256" or "rows")");
  }
  return term;
}

Term read_argument(const JsonValue& value);

// A pointer says what it is by itself, and a number needs its type.
void read_member(const JsonValue& value, std::vector<Term>& into) {
  constexpr std::string_view help = R"(give a number its type, as in {"i32": "n"} or {"f32": 1})";
  const bool is_object = value.kind == JsonValue::Kind::object;
  if (is_object && value.members().size() != 1) value.fail("a member has one key", help);
  const std::string type = is_object ? in_lower_case(value.members().front().key) : "";
  if (std::ranges::count(member_types, type) == 0) {
    Term member = read_argument(value);
    const bool is_null = value.kind == JsonValue::Kind::null;
    if (!is_null && !is_array(member.quantity) && member.quantity <= Quantity::literal)
      value.fail("this member has no type", help);
    if (is_null) member.type = "u64";
    return into.push_back(std::move(member));
  }
  for (const JsonValue& item : value.members().front().one_or_many()) {
    Term& member = into.emplace_back(read_argument(item));
    if (is_array(member.quantity) || member.quantity > Quantity::literal)
      item.fail("only a number has a type", "write a pointer or a struct by itself");
    member.type = type;
  }
}

Term read_aggregate(const JsonValue& value) {
  value.allow_keys({"struct", "pointer"});
  if (value.members().size() != 1) value.fail(R"(give either "struct" or "pointer")");
  const JsonValue& members = value.members().front();
  Term term{members.key == "struct" ? Quantity::structure : Quantity::pointer};
  for (const JsonValue& member : members.one_or_many()) read_member(member, term.items);
  if (term.items.empty()) members.fail("it has no members");
  return term;
}

Term read_argument(const JsonValue& value) {
  switch (value.kind) {
    case JsonValue::Kind::null: return {.number = "0"};
    case JsonValue::Kind::boolean: return {.number = value.boolean() ? "1" : "0"};
    case JsonValue::Kind::number: return {.number = value.text};
    case JsonValue::Kind::string: return read_named_term(value);
    case JsonValue::Kind::object: return read_aggregate(value);
    case JsonValue::Kind::array: break;
  }
  Term list{Quantity::list};
  for (const JsonValue& item : value.array()) {
    list.items.push_back(read_count_term(item, INT64_MIN, INT64_MAX));
  }
  return list;
}

std::span<const JsonValue> read_dimensions(const JsonValue& value) {
  const std::span<const JsonValue> sizes = value.one_or_many();
  if (sizes.empty() || sizes.size() > 3) value.fail("a launch has one to three dimensions");
  return sizes;
}

void read_launch_shape(const JsonValue& subject, const Contract& contract, ArraySubject& kernel) {
  kernel.block = {usual_block};
  u32 threads = usual_block;
  if (const JsonValue* block = subject.find("block")) {
    kernel.block.clear();
    threads = 1;
    for (const JsonValue& size : read_dimensions(*block)) {
      threads *= kernel.block.emplace_back(static_cast<u32>(size.integer(1, largest_block)));
    }
    if (threads > largest_block)
      block->fail(fmt::format("a block has at most {} threads", largest_block));
  }
  if (const JsonValue* grid = subject.find("grid")) {
    for (const JsonValue& size : read_dimensions(*grid)) {
      kernel.grid.push_back(read_count_term(size, 1, INT32_MAX));
    }
  } else {
    kernel.grid = {{Quantity::n, u64{threads} * static_cast<u64>(contract.lane_count)}};
  }
  if (const JsonValue* bytes = subject.find("shared_bytes")) {
    kernel.shared_bytes = static_cast<u32>(bytes->integer(0, 1 << 20));
  }
}

void read_arguments(const JsonValue& subject, const Contract& contract, bool has_blocks,
                    ArraySubject& kernel) {
  const JsonValue* stated = subject.find("args");
  if (stated == nullptr) {
    kernel.args = {{Quantity::src}, {Quantity::dst}, {Quantity::n}};
  } else {
    for (const JsonValue& value : stated->array()) kernel.args.push_back(read_argument(value));
  }
  const auto expect = [&](Quantity quantity, bool needed) {
    if (mentions(kernel.args, quantity) == needed) return;
    (stated != nullptr ? *stated : subject)
        .fail(fmt::format(
                  fmt::runtime(needed ? R"("args" lacks "{}")" : R"(the case has no "{}" to pass)"),
                  word(quantity)),
              R"(list the kernel's parameters in order, as in "args": ["src", "dst", "n"])");
  };
  expect(Quantity::src, true);
  expect(Quantity::dst, true);
  expect(Quantity::block_scales, has_blocks);
  expect(Quantity::rbits, contract.random_words != 0);
  expect(Quantity::scale, has_scale(contract));
  expect(Quantity::zero_point, contract.adjustment.has_zero_point);
}

// A kernel can only be given lengths that its arguments, or failing those its grid, can state.
void derive_lengths(const JsonValue& subject, ArraySubject& kernel) {
  const auto states_length = [](const std::vector<Term>& terms) {
    return mentions(terms, Quantity::n) || mentions(terms, Quantity::cols);
  };
  ArrayRules& rules = kernel.rules;
  const bool is_told = states_length(kernel.args);
  if (!is_told && !states_length(kernel.grid)) {
    subject.fail("nothing tells the kernel the length", R"(put "n" in "args", or in "grid")");
  }
  if (!is_told) rules.min_length = larger<u64>(rules.min_length, 1);
  const std::function<void(const std::vector<Term>&)> take_divisors = [&](const auto& terms) {
    for (const Term& term : terms) {
      if (is_count(term.quantity) && term.quantity != Quantity::rows)
        rules.multiple_of = std::lcm(rules.multiple_of, term.divisor);
      if (rules.multiple_of > largest_multiple)
        subject.fail(fmt::format("lengths would be multiples of more than {}", largest_multiple));
      if (term.quantity != Quantity::list) take_divisors(term.items);
    }
  };
  take_divisors(is_told ? kernel.args : kernel.grid);
  rules.has_rows = mentions(kernel.args, Quantity::rows) || mentions(kernel.grid, Quantity::rows) ||
                   (mentions(kernel.args, Quantity::cols) && mentions(kernel.args, Quantity::n));
}

void read_array_rules(const JsonValue& subject, ArrayRules& rules) {
  if (const JsonValue* align = subject.find("align")) {
    rules.align = static_cast<u64>(align->integer(1, 256));
    if (!std::has_single_bit(rules.align)) align->fail("an alignment is a power of two, in bytes");
  }
  if (const JsonValue* multiple = subject.find("multiple_of")) {
    rules.multiple_of = static_cast<u64>(multiple->integer(1, largest_multiple));
  }
  if (const JsonValue* least = subject.find("min_length")) {
    rules.min_length = static_cast<u64>(least->integer(0, largest_multiple));
  }
  if (const JsonValue* flag = subject.find("contiguous")) rules.contiguous = flag->boolean();
  if (const JsonValue* flag = subject.find("rows")) rules.has_rows = flag->boolean();
  if (const JsonValue* large = subject.find("large")) {
    rules.large = large->kind != JsonValue::Kind::boolean
                      ? static_cast<u64>(large->integer(1, longest_array))
                  : large->boolean() ? usual_large_length
                                     : 0;
    rules.never_large = rules.large == 0;
  }
}

// Places one array's lanes unless the case has, and returns the bits from call to call.
int lay_out(const JsonValue* stated, const Format& format, int Lane::*at, Case& into) {
  Contract& contract = into.contract;
  const ArraySubject& array = into.subject.array;
  const bool is_python = into.subject.kind == SubjectKind::python;
  const int item_bits = is_python ? 8 * item_bytes(format) : 8;
  const std::span lanes(contract.lanes, contract.lane_count);
  if (stated != nullptr) {
    const int end = std::ranges::max(lanes, {}, at).*at + width(format);
    return (end + item_bits - 1) / item_bits * item_bits;
  }
  // NumPy and its kin give the narrowest formats a byte each; PyTorch packs them.
  const bool packs =
      !is_python || (array.framework == Framework::torch && 8 % stored_bits(format) == 0);
  const int bits = packs ? stored_bits(format) : item_bits;
  for (int lane = 0; lane < contract.lane_count; ++lane)
    lanes[lane].*at = lane * bits + format.padding_bits;
  return bits * contract.lane_count;
}

void lay_out_arrays(const JsonValue& entry, Case& into) {
  Contract& contract = into.contract;
  ArrayRules& rules = into.subject.array.rules;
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
  if (into.subject.kind == SubjectKind::python) {
    rules.multiple_of = std::lcm(rules.multiple_of, elements_in_whole_bytes(rules, contract));
  }
}

void read_function_name(const JsonValue& value, ArraySubject& function) {
  const std::string& text = value.string();
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0 || colon + 1 == text.size()) {
    value.fail(in_quotes(text) + " does not name a function", R"(write it as "casts.py:to_half")");
  }
  function.file = text.substr(0, colon);
  function.name = text.substr(colon + 1);
}

void read_kernel_name(const JsonValue& subject, Subject& into) {
  ArraySubject& kernel = into.array;
  const JsonValue& source =
      subject.at("source", "name the .cu, .ptx or .cubin file that holds the kernel");
  kernel.name = subject.at("kernel").string();
  kernel.file = source.string();
  if (kernel.name.empty()) subject.at("kernel").fail("the kernel's name is empty");
  if (kernel_form(kernel) == KernelForm::cubin && !(into.emits.empty() && into.forbids.empty())) {
    source.fail("emits and forbids read PTX, and a cubin has none", "give the .cu or .ptx file");
  }
}

}  // namespace

void read_array_names(const JsonValue& subject, const std::filesystem::path& folder,
                      Subject& into) {
  ArraySubject& array = into.array;
  if (into.kind == SubjectKind::python) {
    read_function_name(subject.at("python"), array);
    array.framework = read_word<Framework>(
        subject.at("array", R"(say what the function takes: "numpy", "torch", "jax" or "cupy")"));
  } else {
    read_kernel_name(subject, into);
  }
  if (array.file.empty() ||
      array.file.find_first_of(std::string_view("\"\r\n\0", 4)) != std::string::npos) {
    subject.fail(in_quotes(array.file) + " is not a file's name");
  }
  array.path = folder / array.file;
  into.code.include = {array.file};
}

void read_arrays(const JsonValue& entry, Case& into) {
  const JsonValue& subject = entry.at("subject");
  ArraySubject& array = into.subject.array;
  read_array_rules(subject, array.rules);
  lay_out_arrays(entry, into);
  if (into.subject.kind == SubjectKind::kernel) {
    read_arguments(subject, into.contract, into.block.has_value(), array);
    read_launch_shape(subject, into.contract, array);
    derive_lengths(subject, array);
  }
}

}  // namespace convcheck
