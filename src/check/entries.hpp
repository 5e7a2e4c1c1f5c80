#pragma once

#include <functional>
#include <span>

#include "build/module_source.hpp"
#include "device/module.hpp"
#include "inputs/calls.hpp"

namespace convcheck {

// Takes the words that a device left for the calls from `first` on.
using ChunkReader = std::function<void(size_t first, std::span<const u32> words)>;

// One case's entry points in a loaded module.
struct LoadedEntries {
  Module& module;
  size_t number = 0;  // The case's place in the module.

  double launch(Entry entry, Work work) const;
  // Gives the entry point all the calls, in chunks that bound the memory that a row takes.
  void run_calls(Entry entry, SweepTask task, const Calls& calls, size_t words_for_a_call,
                 const ChunkReader& read) const;
};

}  // namespace convcheck
