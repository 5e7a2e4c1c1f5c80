// Sorts regressions into those that the policy accepts and those that turn the gate red.
#pragma once

#include <array>
#include <set>

#include "gate/gate.hpp"

namespace convcheck {

struct FoundRegression {
  Regression kind;
  const CaseEntry* old_case;
  const CaseEntry* new_case;            // Null if it was removed.
  std::vector<std::string> phrases;     // With none, there is no regression.
  const DeviceEntry* device = nullptr;  // Null if it concerns the whole case.
  std::vector<const Row*> rows;         // Those that show it: the baseline's first.
};

class Regressions {
 public:
  explicit Regressions(const Policy& policy) : policy_(policy) {}

  void add(const FoundRegression& found);
  void finish(GateDecision& decision);

 private:
  const Policy& policy_;
  std::array<Listing, words<Regression>.size()> red_{{
      {"Verified in the baseline, and now UNVERIFIED"},
      {"Verified in the baseline, and now removed"},
      {"Weakened since the baseline"},
      {"Newly marked as a known failure"},
      {"Known failures that have grown since the baseline"},
  }};
  Listing accepted_{"Changes from the baseline that the policy accepts"};
  std::set<const Acceptance*> used_;
  std::set<std::string> seen_;
};

}  // namespace convcheck
