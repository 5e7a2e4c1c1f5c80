#include "cases/array_subject.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "text/letters.hpp"

namespace convcheck {

KernelForm kernel_form(const ArraySubject& kernel) {
  const std::string file = in_lower_case(kernel.file);
  if (file.ends_with(".ptx")) return KernelForm::ptx;
  return file.ends_with(".cubin") ? KernelForm::cubin : KernelForm::cuda;
}

u64 elements_in_whole_bytes(const ArrayRules& rules, const Contract& contract) {
  const int whole = 8 * contract.lane_count;
  return static_cast<u64>(whole / std::gcd(whole, std::gcd(rules.src_bits, rules.dst_bits)));
}

u64 least_alignment(const ArrayRules& rules, int call_bits, const Format& format) {
  constexpr int widest_vector_bits = 128;
  const int item = smaller(item_bytes(format), larger(call_bits / 8, 1));
  const int call = std::gcd(call_bits, widest_vector_bits) / 8;
  return larger<u64>(rules.align != 0 ? rules.align : call, item);
}

bool mentions(const std::vector<Term>& terms, Quantity quantity) {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return term.quantity == quantity || mentions(term.items, quantity);
  });
}

std::string term_json(const Term& term) {
  if (!term.type.empty()) {
    Term untyped = term;
    untyped.type.clear();
    return fmt::format(R"({{"{}": {}}})", term.type, term_json(untyped));
  }
  if (term.quantity == Quantity::literal) return term.number;
  if (term.quantity < Quantity::literal) {
    return fmt::format("\"{}{}{}\"", word(term.quantity), term.in_bytes ? "_bytes" : "",
                       term.divisor == 1 ? "" : fmt::format("/{}", term.divisor));
  }
  std::string items;
  for (const Term& item : term.items) (items += items.empty() ? "" : ", ") += term_json(item);
  if (term.quantity == Quantity::list) return '[' + items + ']';
  return fmt::format(R"({{"{}": [{}]}})", term.quantity == Quantity::pointer ? "pointer" : "struct",
                     items);
}

}  // namespace convcheck
