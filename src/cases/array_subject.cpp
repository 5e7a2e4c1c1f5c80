#include "cases/array_subject.hpp"

#include <algorithm>
#include <numeric>

#include "text/letters.hpp"

namespace convcheck {

KernelForm kernel_form(const KernelSubject& kernel) {
  const std::string file = in_lower_case(kernel.file);
  if (file.ends_with(".ptx")) return KernelForm::ptx;
  return file.ends_with(".cubin") ? KernelForm::cubin : KernelForm::cuda;
}

u32 threads_in_a_block(const KernelSubject& kernel) {
  return std::reduce(kernel.block.begin(), kernel.block.end(), 1U, std::multiplies{});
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

}  // namespace convcheck
