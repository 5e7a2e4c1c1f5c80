#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "convcheck/oracle.hpp"

namespace convcheck {

// Source codes where conversions go wrong, with seeded random ones in every binade; every code of
// a source of up to 16 bits. No code comes twice, and neighbours in the list are near in value.
std::vector<u64> boundary_values(const Conversion& conversion);

// Lists of codes that follow from a conversion's formats alone. Cases that follow each other mostly
// differ only in their modes, so the last few lists are kept.
class RecentByBoundaries {
 public:
  std::vector<u64> find_or_make(const Conversion& conversion,
                                const std::function<std::vector<u64>()>& make);

 private:
  std::deque<std::pair<Conversion, std::vector<u64>>> recent_;
};

}  // namespace convcheck
