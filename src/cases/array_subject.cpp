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

bool mentions(const std::vector<Term>& terms, Quantity quantity) {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return term.quantity == quantity || mentions(term.items, quantity);
  });
}

std::string term_json(const Term& term) {
  if (term.quantity == Quantity::literal) return term.number;
  if (term.quantity == Quantity::list) {
    std::string text;
    for (const Term& item : term.items) (text += text.empty() ? "" : ", ") += term_json(item);
    return '[' + text + ']';
  }
  return term.divisor == 1 ? fmt::format("\"{}\"", word(term.quantity))
                           : fmt::format("\"{}/{}\"", word(term.quantity), term.divisor);
}

}  // namespace convcheck
