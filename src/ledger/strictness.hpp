// The parts of a case that can be stricter or weaker. A digest only says that a case changed; these
// say in which direction. A ledger file holds them under the key "terms".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convcheck {

struct Strictness {
  std::string rule;  // A digest of formats, modes and layout alone; empty if it equals `demands`.
  std::string code;  // A digest of the subject, where the case has known failures.
  std::vector<std::string> checks;  // What it asks for: "nan 0x7fff", "rows". Fewer is weaker.
  std::vector<std::string> waives;  // What it leaves out: "NaN inputs". More is weaker.
  std::string min;                  // Patterns that bound the domain; empty at the format's ends.
  std::string max;
  int approximate_ulps = 0;
  std::vector<std::string> arch;
  std::string min_toolkit;

  std::string arrays;  // "kernel" or a Python framework. Only such subjects have the rest.
  std::uint64_t src_align = 0;
  std::uint64_t dst_align = 0;
  std::uint64_t multiple_of = 1;
  std::uint64_t min_length = 0;
  std::uint64_t large = 0;

  bool operator==(const Strictness&) const = default;
};

// Starts the phrase for one constant in `checks` or `waives`.
inline constexpr std::string_view constant_prefix = "constant ";

}  // namespace convcheck
