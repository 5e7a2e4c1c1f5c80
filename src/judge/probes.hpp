// Inputs whose chance of rounding away from zero is known, for judging stochastic rounding.
#pragma once

#include <vector>

#include "harness/contract.hpp"

namespace convcheck {

// One such input. Run-time operands keep their first values throughout.
struct Probe {
  u64 code = 0;
  u64 inner = 0;  // The neighbour nearer to zero.
  double outward_chance = 0;
};

struct Probes {
  // One for each eighth of the gap between neighbours, each sign, and subnormal results too.
  std::vector<Probe> spread;
  // For each binade of the source, and each sign: a few from the least chance to the greatest.
  std::vector<std::vector<Probe>> by_binade;
  // For each of some chances, the most extreme ones included: probes near it from many binades.
  std::vector<std::vector<Probe>> by_chance;
};

// All are empty if every input is exact.
Probes choose_probes(const Contract& contract);

}  // namespace convcheck
