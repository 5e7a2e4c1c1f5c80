// The toolkit's or the host's own routine for a case with no subject.
#pragma once

#include "cases/case.hpp"

namespace convcheck {

struct Stock {
  std::string name;
  std::string remark;
  Code code;
  std::vector<Arch> arch;
};

// The table has no entries yet.
inline std::optional<Stock> find_stock(const Contract&, DeviceKind, bool /*has_toolkit*/) {
  return std::nullopt;
}

}  // namespace convcheck
