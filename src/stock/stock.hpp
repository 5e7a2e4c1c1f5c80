// The toolkit's or the host's own routine for a case with no subject.
#pragma once

#include "cases/case.hpp"

namespace convcheck {

struct Stock {
  std::string name;    // Of each step's routine.
  std::string remark;  // Such as why a software routine was taken.
  Code code;
  std::vector<Arch> arch;
};

// Searches the table that kernels/stock.json begins. Without `has_toolkit`, it passes over the
// routines of CUDA's headers.
std::optional<Stock> find_stock(const Contract& contract, DeviceKind device, bool has_toolkit);

}  // namespace convcheck
