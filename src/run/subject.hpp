#pragma once

#include <vector>

#include "build/module_source.hpp"
#include "device/module.hpp"
#include "inputs/calls.hpp"
#include "judge/judge.hpp"

namespace convcheck {

// One subject of a loaded module.
class LoadedSubject {
 public:
  LoadedSubject(Module& module, size_t number, const Contract& contract)
      : module_(module), number_(number), contract_(contract) {}

  // Runs the calls and has them judged.
  Judgement check(const Calls& calls);

  // Each call's `dst` words.
  std::vector<u32> results(const Calls& calls);
  std::vector<u32> constant_results(size_t call_count);

  // What the sweep's oracle expects, as write_audit lays it out.
  std::vector<u32> audit(const Calls& calls);

  Tally sweep();
  double sweep_seconds() const { return sweep_seconds_; }

 private:
  template <class Use>
  void in_chunks(Entry entry, const Calls& calls, size_t words_for_a_call, Use use);

  Module& module_;
  size_t number_;
  const Contract& contract_;
  double sweep_seconds_ = 0;
};

}  // namespace convcheck
