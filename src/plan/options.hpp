#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ledger/ledger.hpp"

namespace convcheck {

struct RunOptions {
  std::vector<std::string> paths;
  std::filesystem::path ledger = "ledger.json";  // Empty for none.
  Request asked;
  Shard shard;
  std::optional<double> timeout;  // Seconds for each row.
  std::filesystem::path toolkit;
  std::string python;  // Empty for the one on PATH.
  std::string runner;
  std::string commit;
  int jobs = 1;
  std::filesystem::path timings;
  std::filesystem::path witnesses;  // Where to save them, if anywhere.
  bool identify = false;            // Passing rows are described too.
};

}  // namespace convcheck
