// The ways in which conversions are known to go wrong, each as a small change to a variant.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/rule.hpp"
#include "ledger/vocabulary.hpp"

namespace convcheck {

struct Cause {
  DiagnosisKind kind = DiagnosisKind::unknown;
  std::string behaviour;  // Follows "It": "rounds toward zero".
};

struct Edit {
  Cause cause;
  int rarity = 0;                       // Of two fits with as many edits, the less rare wins.
  std::function<bool(Variant&)> apply;  // False if there is no room for another step.
};

// A fit takes at most one edit from each group, and applies them in the groups' order.
std::vector<std::vector<Edit>> edit_groups(const Contract& contract);

}  // namespace convcheck
