// Tells a fault of an input from a fault of its company: the other lanes, or the call's place.
#pragma once

#include <vector>

#include "check/spec.hpp"

namespace convcheck {

struct Blame {
  std::vector<size_t> on_input;    // Calls with a lane that also fails alone.
  std::vector<size_t> on_company;  // The others.
  size_t faulty_inputs = 0;        // The distinct pairs of lane and input behind `on_input`.
};

class CompanyTest {
 public:
  // `verdict` is that on the directed calls, which supply harmless neighbours.
  CompanyTest(const Spec& spec, Executor& subject, const Calls& directed, const Judgement& verdict)
      : spec_(spec), subject_(subject), directed_(directed), verdict_(verdict) {}

  // Sorts the calls that `judgement` found a fault of this kind in. Of very many, it takes some.
  Blame blame(const Calls& calls, const Judgement& judgement, FindingKind kind) const;

 private:
  const u32* harmless_call(FindingKind kind) const;

  const Spec& spec_;
  Executor& subject_;
  const Calls& directed_;
  const Judgement& verdict_;
};

}  // namespace convcheck
