#pragma once

#include "ledger/ledger.hpp"

namespace convcheck {

struct BuiltRow {
  std::string target;  // "sm_100a"
  Row row;             // With its known failures marked.
};

// The row of a case that was built for two targets. It is as bad as the worse of them.
Row joined_row(BuiltRow plain, BuiltRow specific);

}  // namespace convcheck
