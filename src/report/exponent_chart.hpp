// The geometry of the HTML report's drawing: wrong results over the source's exponents.
#pragma once

#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

struct ExponentChart {
  // Positions are in percent of the chart's width, and heights in percent of its height.
  struct Box {
    double left = 0;
    double width = 0;
    double height = 0;
    std::string label;
  };
  std::vector<Box> bars;   // Heights are logarithmic.
  std::vector<Box> zones;  // Where the target underflows, is subnormal or normal, and overflows.
  std::vector<Box> ticks;
  std::string tallest;  // The count of the tallest bar.
};

// It has no bars if no finite input other than zero went wrong.
ExponentChart exponent_chart(const CaseEntry& entry, const Breakdown& breakdown);

}  // namespace convcheck
