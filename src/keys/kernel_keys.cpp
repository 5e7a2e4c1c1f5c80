#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "harness/operands.hpp"
#include "keys/subject_keys.hpp"
#include "text/letters.hpp"

namespace convcheck {
namespace {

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

KernelSubject& kernel_of(Subject& subject) { return std::get<KernelSubject>(subject.kind); }

void read_args(const JsonValue& subject, Subject& into) {
  std::vector<Term>& args = kernel_of(into).args;
  const JsonValue* stated = subject.find("args");
  if (stated == nullptr) {
    args = {{Quantity::src}, {Quantity::dst}, {Quantity::n}};
  } else {
    std::ranges::transform(stated->array(), std::back_inserter(args), read_argument);
  }
}

void read_grid(const JsonValue& grid, Subject& subject) {
  for (const JsonValue& size : read_dimensions(grid))
    kernel_of(subject).grid.push_back(read_count_term(size, 1, INT32_MAX));
}

void read_thread_block(const JsonValue& block, Subject& subject) {
  KernelSubject& kernel = kernel_of(subject);
  for (const JsonValue& size : read_dimensions(block))
    kernel.block.push_back(static_cast<u32>(size.integer(1, largest_block)));
  if (threads_in_a_block(kernel) > largest_block)
    block.fail(fmt::format("a block has at most {} threads", largest_block));
}

void check_args(const JsonValue& subject, const Case& subject_case, const KernelSubject& kernel) {
  const Contract& contract = subject_case.contract;
  const JsonValue* stated = subject.find("args");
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
  expect(Quantity::block_scales, block_rule(subject_case) != nullptr);
  expect(Quantity::rbits, contract.random_words != 0);
  expect(Quantity::scale, has_scale(contract));
  expect(Quantity::zero_point, contract.adjustment.has_zero_point);
}

// A kernel can only be given lengths that its arguments, or failing those its grid, can state.
void derive_lengths(const JsonValue& subject, KernelSubject& kernel) {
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

}  // namespace

const Keys<Subject>& kernel_keys() {
  static const Keys<Subject> own{
      {.name = "kernel",
       .read =
           [](const JsonValue& name, Subject& s) {
             kernel_of(s).name = name.string();
             if (name.text.empty()) name.fail("the kernel's name is empty");
           },
       .write = [](const Subject& s) { return arrays_of(s)->name; }},
      {.name = "source",
       .read = [](const JsonValue& file, Subject& s) { kernel_of(s).file = file.string(); },
       .write = [](const Subject& s) { return arrays_of(s)->file; },
       .need = always("name the .cu, .ptx or .cubin file that holds the kernel")},
      {.name = "args",
       .write =
           [](const Subject& s) { return unless_empty(as<KernelSubject>(s)->args, term_json); },
       .read_among = read_args},
      {.name = "grid",
       .read = read_grid,
       .write =
           [](const Subject& s) { return unless_empty(as<KernelSubject>(s)->grid, term_json); }},
      {.name = "block",
       .read = read_thread_block,
       .write = [](const Subject& s) { return as<KernelSubject>(s)->block; }},
      include_dirs_key(),
      flags_key(),
      {.name = "shared_bytes",
       .read =
           [](const JsonValue& bytes, Subject& s) {
             kernel_of(s).shared_bytes = static_cast<u32>(bytes.integer(0, 1 << 20));
           },
       .write =
           [](const Subject& s) {
             const u32 bytes = as<KernelSubject>(s)->shared_bytes;
             return only_if(bytes != 0, bytes);
           }}};
  static const Keys<Subject> keys = joined({own, array_rule_keys(), pattern_keys()});
  return keys;
}

void fit_kernel(const JsonValue& subject, const Case& subject_case, KernelSubject& kernel) {
  if (kernel_form(kernel) == KernelForm::cubin && has_patterns(subject_case.subject))
    subject.at("source").fail("emits and forbids read PTX, and a cubin has none",
                              "give the .cu or .ptx file");
  check_args(subject, subject_case, kernel);
  if (kernel.block.empty()) kernel.block = {usual_block};
  const auto lanes = static_cast<u64>(subject_case.contract.lane_count);
  if (kernel.grid.empty()) kernel.grid = {{Quantity::n, threads_in_a_block(kernel) * lanes}};
  derive_lengths(subject, kernel);
}

Json term_json(const Term& term) {
  Json value;
  if (term.quantity == Quantity::literal) {
    value = number_as_written(term.number);
  } else if (term.quantity < Quantity::literal) {
    value = fmt::format("{}{}{}", word(term.quantity), term.in_bytes ? "_bytes" : "",
                        term.divisor == 1 ? "" : fmt::format("/{}", term.divisor));
  } else {
    value = Json::array();
    for (const Term& item : term.items) value.push_back(term_json(item));
    if (term.quantity != Quantity::list)
      value = {{term.quantity == Quantity::pointer ? "pointer" : "struct", value}};
  }
  return term.type.empty() ? value : Json{{term.type, value}};
}

}  // namespace convcheck
