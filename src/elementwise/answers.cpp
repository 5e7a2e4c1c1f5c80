#include "elementwise/answers.hpp"

#include "convcheck/batch.hpp"

namespace convcheck {

std::vector<Answer> answers_for(const Contract& stated, std::span<const u64> codes,
                                Operands operands) {
  const Contract contract = stated;  // No store can change a copy, so its fields stay in registers.
  // The batch gives codes alone, and does not say that a chain lost a NaN on the way.
  const bool is_plain = contract.conversion.step_count == 1 && !adjusts(contract.adjustment);
  std::vector<u64> results(codes.size());
  if (is_plain) convert_batch(contract.conversion, codes.data(), results.data(), codes.size());
  std::vector<Answer> answers(codes.size());
  for (size_t i = 0; i < codes.size(); ++i) {
    const Expected<u64> expected = is_plain && !is_nan(contract.conversion.from, codes[i])
                                       ? Expected<u64>{results[i], results[i]}
                                       : expect(contract, 0, codes[i], 0, operands);
    answers[i] = {expected.code, is_determined(contract, expected) ? 1U : 0U, expected.demand};
  }
  return answers;
}

}  // namespace convcheck
